-- One row per positive: a user and title viewed in the window, and not disliked there in the end. A title that was
-- disliked at the cutoff is none, nor without repeats is one that had been viewed. `views` ends where the window does.
with window_views as (
    select
        user_id,
        coalesce(graded_views.series, series_of.series, item_id) as series,
        min(viewed_at) filter (graded_views.grade > 0) as first_viewed_at,
        arg_min(item_id, (viewed_at, item_id)) filter (graded_views.grade > 0) as item_id,
        max(graded_views.grade) as grade,
        max(viewed_at) filter (graded_views.grade > 0) as last_viewed_at,
        max(viewed_at) filter (graded_views.grade < 0) as disliked_at
    from graded_views
    left join series_of using (item_id)
    where known_on > $cutoff and $has_closed
    group by all
),

viewed as (
    select window_views.*, user_code, history_length
    from window_views
    left join listed_users using (user_id)
    where grade > 0 and coalesce(disliked_at < last_viewed_at, true)
),

earlier as (
    select user_code, series, max(last_word) % 2 = 1 as is_disliked
    from history_items
    join history_series using (viewed_code)
    semi join viewed using (user_code, series)
    group by all
)

select
    user_id,
    item_id,
    series,
    first_viewed_at,
    coalesce(history_length, 0) > 0 as has_history,
    grade,
    is_disliked is not null as is_repeat
from viewed
left join earlier using (user_code, series)
where is_disliked is null or ($repeats and not is_disliked)
order by user_id, series
