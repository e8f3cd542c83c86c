-- One row per item ever in the catalogue: the rules as its row in force at the cutoff states them.
with in_force as (
    from catalog
    where known_on <= $cutoff
    qualify row_number() over (
        partition by item_id
        order by
            known_on desc,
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
    coalesce(series, item_id) as series,
    withdrawn,
    excluded_by is not null as flagged,
    coalesce(available_from > $instant, false) or coalesce(available_until <= $until, false) as outside_window,
    case when $has_ratings then coalesce(min_age, 18) else 0 end as needs_age,
    offer,
    coalesce(list_position($offer_order::text[], offer), len($offer_order::text[]) + 1) as offer_place
from in_force
