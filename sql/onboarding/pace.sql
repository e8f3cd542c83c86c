-- Grain: one row per horizon: how many earlier users come back in a recent window of that length.
-- `visits` has one row per user and day.
with gaps as (
    select user_id, day, day - lag(day) over (partition by user_id order by day) as gap from visits
),

windows as (
    select horizon, ((select max(day) from visits) - day) // horizon as back, count(*) as returning_users
    from gaps, unnest($horizons::integer[]) as horizons (horizon)
    -- A user counts once in a window: on the day whose previous visit lies before it.
    where back < 8 and ((select max(day) from visits) - day + gap) // horizon > back
    group by all
)

select horizon, median(returning_users) as returning_users, (select median(gap) from gaps) as usual_gap
from windows
group by horizon
order by horizon
