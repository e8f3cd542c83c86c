-- One row per item viewed by the cutoff. Without a catalogue these are the items.
select item_id, item_id as series, null::double[] as episode
from (select distinct item_id from views where known_on <= $cutoff)
