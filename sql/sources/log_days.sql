-- Grain: one row per date: how many rows the archive and the files have on it, and whether they are the same.
with archived_days as (
    select known_on, count(*) as size, sum({row_hash}) as state from remembered group by known_on
),

read_days as (
    select known_on, count(*) as size, sum({row_hash}) as state from {table} group by known_on
)

select
    known_on,
    coalesce(archived_days.size, 0) as archived_rows,
    coalesce(read_days.size, 0) as read_rows,
    archived_days.state is not distinct from read_days.state as is_same
from archived_days
full join read_days using (known_on)
