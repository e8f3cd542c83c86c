-- One row per user who gets a list, in ID order, and last the unknown user, whose ID is null.
with everyone as (
    select distinct user_id from views
    union
    select user_id from users_now
    union all
    select null
)

select
    (row_number() over (order by user_id nulls last) - 1)::integer as user_code,
    user_id,
    coalesce(md5_number_lower(user_id), 0)::ubigint as user_hash,
    age,
    offers,
    region
from everyone
left join users_now using (user_id)
order by user_code
