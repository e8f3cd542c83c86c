-- One row per user and title first viewed in the window. `views` ends where the window does.
with window_views as (
    select
        user_id,
        coalesce(views.series, series_of.series, item_id) as series,
        min(viewed_at) as first_viewed_at,
        arg_min(item_id, (viewed_at, item_id)) as item_id
    from views
    left join series_of using (item_id)
    where known_on > $cutoff and $has_closed
    group by all
),

seen as (
    select user_code, series from history_rows join history_series using (viewed_code)
)

select user_id, item_id, series, first_viewed_at, coalesce(history_length, 0) > 0 as has_history
from window_views
left join listed_users using (user_id)
anti join seen using (user_code, series)
order by user_id, series
