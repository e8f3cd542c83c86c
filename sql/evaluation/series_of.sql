-- One row per item of the catalogue: its series at the cutoff, or in the first later dump that holds it.
-- An item that was viewed before any dump held it stays a title of its own, as it is in the histories.
select item_id, series from items_now
union all
select item_id, arg_min(series, (known_on, series)) as series
from catalog
anti join items_now using (item_id)
anti join viewed_items using (item_id)
group by item_id
