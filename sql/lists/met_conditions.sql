-- One row per condition, with the items that meet it in the dump in force on {day}, or else in the first.
select condition, item_ids
from item_conditions
window own as (partition by condition)
qualify dated = coalesce(max(dated) filter (dated <= date {day}) over own, min(dated) over own)
