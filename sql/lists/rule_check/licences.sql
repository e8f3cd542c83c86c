-- One row per licence that holds from $instant through $until, and item that it covers.
with last_version as (
    from rights
    where known_on <= $cutoff
    qualify rank() over (partition by item_id order by known_on desc) = 1
),
fits as (
    select
        (select count(distinct series) from checked_items where series in (select item_id from last_version))
            - (select count(*) from checked_items semi join last_version using (item_id)) as series_over_items
)
select checked_items.item_id, regions
from checked_items, fits, last_version
where last_version.item_id = case
        when series_over_items > 0 or (series_over_items = 0 and $named_as_series) then series
        else checked_items.item_id
    end
    and not withdrawn
    and coalesce(available_from <= $instant, true)
    and coalesce(available_until > $until, true)
