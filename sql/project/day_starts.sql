-- Grain: one row per day from the start of $year, with its first instant in Unix microseconds.
-- A clock change can skip or repeat midnight, or the moment before it. The earlier reading is then right.
select least(
    epoch_us(timezone($zone, midnight)),
    epoch_us(timezone($zone, midnight - interval 1 microsecond)) + 1
) as start
from (select (make_date($year, 1, 1) + range::integer)::timestamp as midnight from range(366))
order by midnight
