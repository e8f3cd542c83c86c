-- One row per user who gets a list, in ID order, and last the unknown user, whose ID is null.
with everyone as (
    select user_id from users_now
    union
    select user_id from views
    union all
    select null
),

described as (
    select user_id, age, offers, nullif(trim(profile), '') as profile, md5_number_lower(user_id) as hash
    from everyone
    left join users_now using (user_id)
)

select
    row_number() over (order by user_id nulls last) - 1 as reader_code,
    * exclude (hash),
    -- Null for those who are not labelled. A user's side of the split never changes as others come and go.
    case
        when profile is not null and row_number() over (order by profile is null, hash, user_id) <= $max_users
            then if(hash % 5 = 0, 'test', 'train')
    end as split
from described
order by reader_code
