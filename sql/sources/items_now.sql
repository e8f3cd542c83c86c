-- Grain: one row per item, as known on {cutoff}. Of the rows that share a key in its last version, the
-- newest that has become available by {instant} counts, and then the one that allows least.
select catalog.*
from catalog
semi join (
    select item_id, max(known_on) as known_on from catalog where known_on <= {cutoff} group by item_id
) using (item_id, known_on)
qualify row_number() over (
    partition by item_id
    order by
        coalesce(available_from > {instant}, false),
        available_from desc nulls last,
        excluded_by is null,
        coalesce(min_age, 18) desc,
        available_until nulls last,
        row_hash
) = 1
