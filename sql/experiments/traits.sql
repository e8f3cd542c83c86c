-- One row per participant, in ID order: their arm, and what was known of them before the date $start.
-- Nothing later may define a segment, or the arm could move users between segments.
with by_device as (
    select user_id, device, count(*) as views
    from graded_views
    where grade > 0 and known_on < $start
    group by all
),

habits as (
    select user_id, sum(views) as views, arg_max(device, (views, device)) as device
    from by_device
    group by user_id
),

common_devices as (
    select device from habits where device is not null group by device order by count(*) desc, device limit 8
)

select
    list_position($arms, arm) - 1 as arm,
    case
        when views is null then 'no earlier view'
        when views < 5 then '1 to 4 earlier views'
        when views < 20 then '5 to 19 earlier views'
        else '20 or more earlier views'
    end as history,
    case when device in (from common_devices) then 'device ' || device end as device,
    case
        when age < 18 then 'age under 18'
        when age < 35 then 'age 18 to 34'
        when age < 55 then 'age 35 to 54'
        when age >= 55 then 'age 55 or over'
    end as age
from participants
left join habits using (user_id)
left join users_now using (user_id)
order by user_id
