-- Grain: the rows that a new version of an event log adds, and those that it withdraws: the archived rows of
-- each event that was edited, and the rows in `deleted`.
with edited as (
    select event from differences where is_read
)

select {columns}, false as withdrawn
from {table}
where known_on in (select known_on from log_days where not is_same)
    and (known_on in (select known_on from log_days where archived_rows = 0) or {event} in (from edited))
union all
select {columns}, true from remembered semi join edited on {event} = event
union all
select {columns}, true from deleted
