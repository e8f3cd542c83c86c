-- One row per user and offered title: their usual list, or that of their arm. Default lists are in no arm.
with assigned as materialized (
    select user_id, {arm} as arm
    from (select distinct user_id from usual_lists)
),
offers as (
    select usual_lists.*, arm
    from usual_lists
    left join assigned using (user_id)
    where arm is null or list_contains([{ranker_arms}]::varchar[], arm)
    union all by name
    select user_id, series, rank, score, reason, reason_kind, arm
    from arm_lists
)
select * exclude (arm), case when arm is not null then {experiment} end as experiment, arm
from offers
