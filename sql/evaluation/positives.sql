-- One row per row of `outcomes`, coded as the lists are. Someone unknown at the cutoff gets the default
-- list, which is the unknown user's.
with coded as (
    select
        outcomes.user_id,
        series,
        coalesce(user_code, (select user_code from listed_users where user_id is null)) as user_code,
        coalesce(history_length, 0) as history_length,
        coalesce(audience, 0) as audience,
        title_code,
        first_seen_at,
        grade,
        is_repeat
    from outcomes
    left join listed_users using (user_id)
    left join audience_members using (user_id)
    left join titles using (series)
),

resting as (
    select distinct user_code, series
    from history_items
    join history_series using (viewed_code)
    where grade > 0 and last_ms >= epoch_ms($rested_by)
),

catalogued as (
    select series from eligible_items
    union
    select series from ineligible_items
)

select
    (row_number() over (order by user_id, series) - 1)::integer as positive,
    (dense_rank() over (order by user_id) - 1)::integer as person,
    user_code,
    title_code,
    history_length,
    grade,
    is_repeat,
    coalesce((epoch($end) - epoch(first_seen_at)) / 86400, -1) as age_days,
    catalogued.series is not null as catalogued,
    eligible_titles.series is not null and resting.series is null as playable
from coded
left join resting using (user_code, series)
left join catalogued using (series)
left join eligible_titles using (audience, series)
order by positive
