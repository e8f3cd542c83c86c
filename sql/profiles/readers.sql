-- One row per user who gets a list, in ID order, and last the unknown user, whose ID is null.
with everyone as (
    select user_id from users_now
    union
    select user_id from views
    union all
    select null
),

described as (
    select user_id, age, offers, region, nullif(trim(profile), '') as profile
    from everyone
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

select row_number() over (order by user_id nulls last) - 1 as user_code, described.*, split
from described
left join split_users using (user_id)
order by user_code
