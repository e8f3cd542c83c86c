-- Grain: one row per item, licence and date on which the item's licences changed.
select
    item_id,
    regions,
    available_from,
    available_until,
    withdrawn,
    row_hash,
    dated,
    if(dated = (select min(dated) from changes), date '0001-01-01', dated) as known_on
from changes
order by known_on, item_id, row_hash
