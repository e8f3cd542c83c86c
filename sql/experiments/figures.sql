-- One row per participant, in ID order: their totals from $first through $last, and zeros if they never came.
-- With $since_entry, the days before a user's first list are left out.
with spans as (
    select user_id, case when $since_entry then greatest(entered, $first) else $first end as first_day
    from participants
),

viewing as (
    select user_id, count(distinct (item_id, known_on)) as views, max(known_on) as last_view
    from graded_views
    join spans using (user_id)
    where grade > 0 and known_on between $first and $last and known_on >= first_day
    group by user_id
),

-- Sums of decimals, unlike those of floats, do not vary with the order of the rows.
reported as (
    select
        user_id,
        sum(columns('^(starts|reached|watch_time|drop_offs|purchases)$')::decimal(28, 6)),
        max(known_on) filter (starts > 0) as last_start,
        max(known_on) filter (retained > 0) as last_retained
    from events
    join spans using (user_id)
    where known_on between $first and $last and known_on >= first_day
    group by user_id
)

select
    coalesce(columns('^(views|starts|reached|watch_time|drop_offs|purchases)$'), 0)::double,
    coalesce(
        if($retention_is_reported, last_retained, greatest(last_view, last_start)) >= $retained_since, false
    )::double as retained
from spans
left join viewing using (user_id)
left join reported using (user_id)
order by user_id
