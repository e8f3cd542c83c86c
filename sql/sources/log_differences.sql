-- Grain: one row per event whose rows differ between the archive and the files, on the dates that both have.
with touched as (
    select known_on from log_days where not is_same and archived_rows > 0 and read_rows > 0
),

sides as (
    select {event} as event, {row_hash} as state, false as is_read from remembered semi join touched using (known_on)
    union all
    select {event}, {row_hash}, true from {table} semi join touched using (known_on)
)

select event, bool_or(is_read) as is_read
from sides
group by event
having sum(if(is_read, 1, -1) * (state >> 24)::bigint) != 0
