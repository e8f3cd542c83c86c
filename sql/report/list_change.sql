-- One row: how the lists of the users in both `lists_now` and `lists_before` differ.
with per_user as (
    select user_id, count(*) as places, count(before.item_id) as kept
    from lists_now
    left join lists_before as before using (user_id, item_id)
    where user_id in (select user_id from lists_before)
    group by user_id
)

select
    count(*) as users,
    1 - sum(kept) / sum(places) as new_share,
    count(*) filter (kept = places) / count(*) as unchanged_share
from per_user
