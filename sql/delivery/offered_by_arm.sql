-- One row per user and offered title: the usual reserve, or that of the user's arm.
with assigned as materialized (
    select user_id, {arm} as arm
    from (select distinct user_id from reserve)
),

offers as (
    select user_id, series, rank, score, reason, arm
    from reserve
    join assigned using (user_id)
    where arm is null or list_contains([{ranker_arms}]::varchar[], arm)
    union all
    select user_id, series, rank, score, reason, arm
    from arm_lists
)

select * exclude (arm), case when arm is not null then {experiment} end as experiment, arm
from offers
