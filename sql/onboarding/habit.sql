-- Grain: one row: the share of `plays` that repeat an item of their user's, and the same with the items dealt out anew.
with whole as (
    from plays where user_id is not null and item_id is not null
),

dealt as (
    from (select user_id, item_id from whole order by all)
    positional join (select item_id as any_item from whole order by hash(user_id, item_id, day))
)

select
    1 - count(distinct hash(user_id, item_id)) / nullif(count(*), 0),
    1 - count(distinct hash(user_id, any_item)) / nullif(count(*), 0)
from dealt
