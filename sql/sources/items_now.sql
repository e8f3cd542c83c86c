-- Defines one row per item, as known on {cutoff}. Of the rows that share a key in its last version, the
-- newest that has become available by {instant} counts, and then the one that allows least.
create or replace temp macro precedence(available_from, available_until, excluded_by, min_age, row_hash) as (
    coalesce(available_from > {instant}, false),
    -epoch_us(available_from),
    excluded_by is null,
    -coalesce(min_age, 18),
    available_until,
    row_hash
);

create or replace temp view items_now as
select catalog.*
from catalog
semi join (
    select item_id, max(known_on) as known_on from catalog where known_on <= {cutoff} group by item_id
) using (item_id, known_on)
qualify row_number() over (
    partition by item_id order by precedence(available_from, available_until, excluded_by, min_age, row_hash)
) = 1
