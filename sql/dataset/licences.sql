-- One row per item and region that users are in, where a row of `rights` holds from $instant through $until.
with in_force as (
    from rights
    where known_on <= $cutoff
    qualify known_on = max(known_on) over (partition by item_id)
),
-- The table names either items or series. Where its IDs fit both equally, the column's name tells.
naming as (
    select (count(*) filter (item_id in (select series from items_now)), $named_as_series)
        > (count(*) filter (item_id in (select item_id from items_now)), false) as by_series
    from (select distinct item_id from in_force)
)
select items_now.item_id, region, max(coalesce(in_force.available_until, 'infinity')) as licensed_until
from items_now
cross join naming
join in_force on in_force.item_id = if(by_series, series, items_now.item_id)
join user_regions on in_force.regions is null or list_contains(in_force.regions, region)
where barring_rule(in_force.withdrawn, null, in_force.available_from, in_force.available_until) is null
group by all
