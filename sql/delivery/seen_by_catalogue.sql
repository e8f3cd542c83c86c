-- One row per user and series that they viewed, where only the catalogue says which series an item is of.
-- A newer dump may hold an episode that was viewed before any dump did, or move one to another series.
select distinct user_id, item_rules.series
from views
join item_rules using (item_id)
where views.series is null
