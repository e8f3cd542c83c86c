-- One row: the size of `lists`, and how much the newest rules changed them.
with per_user as (
    select count(*) as length, count(*) filter (where refilled) as refilled
    from lists
    where user_id is not null
    group by user_id
)

select
    count(*) as "users",
    coalesce(sum(length), 0)::bigint as "rows",
    coalesce(sum(refilled), 0)::bigint as "rows from the reserve",
    count(*) filter (where length < $list_size) as "short lists"
from per_user
