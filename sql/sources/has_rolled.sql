-- Grain: one row: whether some date up to $edge is all but gone from the files.
with gone as (
    select known_on, count(*) as size from missing where last_on <= $edge group by known_on
),

known as (
    select known_on, count(*) as size from remembered where known_on <= $edge group by known_on
)

select coalesce(bool_or(gone.size >= 0.9 * known.size), false) from gone join known using (known_on)
