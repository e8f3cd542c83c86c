-- One row per user and series that they viewed by the cutoff, as the newest sources tell it. A view may have
-- arrived since the lists were built, and a newer dump may move an episode to another series.
select distinct user_id, coalesce(views.series, item_rules.series, item_id) as series
from views
left join item_rules using (item_id)
