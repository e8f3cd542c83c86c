-- Grain: one row per archived row of an event log that its files lack.
select *, known_on as last_on
from remembered
where known_on in (select known_on from log_days where not is_same)
    and (
        known_on in (select known_on from log_days where read_rows = 0)
        or {event} in (select event from differences where not is_read)
    )
