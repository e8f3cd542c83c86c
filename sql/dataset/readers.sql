-- One row per listed user, in the order of their codes, with their profile and their side of the split.
with described as (
    select user_code, user_id, listed_users.age, listed_users.offers, listed_users.region, nullif(trim(profile), '') as profile
    from listed_users
    left join users_now using (user_id)
),

labelled as (
    select user_id, md5(user_id) as hash
    from described
    where profile is not null
    order by hash
    limit $max_users
),

-- The lowest fifth, not a fixed range of hashes: a range leaves some small projects with nobody held out.
split_users as (
    select user_id, if(row_number() over (order by hash) <= round(count(*) over () / 5), 'test', 'train') as split
    from labelled
)

select described.*, split
from described
left join split_users using (user_id)
order by user_code
