-- One row per item viewed by the cutoff. Without a catalogue these are the items, and no rule binds them.
select
    item_id,
    item_id as series,
    false as withdrawn,
    false as flagged,
    false as outside_window,
    0 as needs_age,
    null::text as offer,
    1 as offer_place
from (select distinct item_id from views where known_on <= $cutoff)
