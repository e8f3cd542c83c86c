-- One row per viewed item: its series, by the log if that names it, else by the catalogue.
select viewed_code, coalesce(viewed_items.series, items_now.series, item_id) as series
from viewed_items
left join items_now using (item_id)
