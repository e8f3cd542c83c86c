-- Grain: one row: the share of views that are of an item that the user viewed on an earlier date. A date counts once.
select 1 - count(distinct hash(user_id, item_id)) / nullif(count(distinct hash(user_id, item_id, known_on)), 0)
from graded_views
where grade > 0
