-- One row: users, rows, distinct items, and users whose list is shorter than $size.
with real_users as (
    select count(user_id) as users from ranked_users
)

select
    (select users from real_users),
    count(*),
    count(distinct item_code),
    (select users from real_users) - count(*) filter (rank = $size)
from ranked_rows
where rank <= $size and user_code < (select users from real_users)
