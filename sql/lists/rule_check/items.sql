-- One row per item ever in the catalogue: its series and its place there, by its row in force at the cutoff.
select item_id, coalesce(series, item_id) as series, episode
from catalog
where known_on <= $cutoff
qualify row_number() over (
    partition by item_id
    order by
        known_on desc,
        coalesce(available_from <= $instant, true) desc,
        available_from desc nulls last,
        excluded_by is null,
        coalesce(min_age, 18) desc,
        available_until nulls last,
        row_hash
) = 1
