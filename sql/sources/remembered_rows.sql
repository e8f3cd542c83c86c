-- Grain: one row per archived row of a log that no later version has withdrawn.
with withdrawals as (
    select {event} as withdrawn_event, max(version) as withdrawn_in from archived where withdrawn group by all
)

select {columns}, project_day({time}) as known_on
from archived
anti join withdrawals on {event} = withdrawn_event and version < withdrawn_in
where withdrawn is not true
