-- One row per region of a listed person (null if unknown) and item that has a row for it: what that row allows.
with last_version as (
    from catalog
    where known_on <= $cutoff
    qualify rank() over (partition by item_id order by known_on desc) = 1
),
-- Someone of unknown region may be anywhere: in a region that a row names, or in another.
whereabouts as (
    select distinct region, region as place from checked_rows
    union
    select null, unnest(regions) from last_version where exists (from checked_rows where region is null)
),
in_force as (
    from last_version
    join whereabouts on coalesce(list_contains(regions, place), regions is null)
    qualify row_number() over (
        partition by item_id, region, place
        order by
            regions is not null desc,
            -- Of one key's rows in one dump, the newest that was available; of equals, the strictest.
            coalesce(available_from <= $instant, true) desc,
            available_from desc nulls last,
            excluded_by is null,
            coalesce(min_age, 18) desc,
            available_until nulls last,
            row_hash
    ) = 1
)
select
    item_id,
    region,
    bool_or(withdrawn) as withdrawn,
    bool_or(excluded_by is not null) as flagged,
    coalesce(bool_or(available_from > $instant or available_until <= $until), false) as outside_window,
    case when $has_ratings then max(coalesce(min_age, 18)) else 0 end as needs_age,
    any_value(offer) filter (place is not distinct from region) as offer
from in_force
group by item_id, region
having bool_or(place is not distinct from region)
