-- Grain: one row: the last date that {table} may have dropped by rolling. That is its first date, not counting
-- the share $strays of its rows, which may be late or misdated; but never its last.
with days as (
    select known_on, sum(count(*)) over (order by known_on) / sum(count(*)) over () as share_so_far
    from {table}
    group by known_on
)

select coalesce(least(min(known_on) filter (share_so_far > $strays), max(known_on) - 1), date '0001-01-01')
from days
