-- One row per item of the series that $name belongs to, or is. The item named comes first.
with named as (
    select series from item_rules where $name in (item_id, series) order by item_id != $name limit 1
)

select
    item_id, series, title, offer, min_age, rule,
    available_from::text as available_from,
    available_until::text as available_until
from item_rules
semi join named using (series)
order by item_id != $name, rule is not null, offer_rank, item_id
