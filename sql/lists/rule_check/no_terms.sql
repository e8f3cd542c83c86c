-- One row per region of a listed person and item. Without a catalogue, no rule binds an item.
select item_id, region, false as withdrawn, false as flagged, false as outside_window, 0 as needs_age, null::text as offer
from checked_items, (select distinct region from checked_rows)
