-- One row per user and item viewed or disliked by the cutoff.
select
    user_id,
    item_id,
    history_series.series,
    to_timestamp(first_ms / 1000) as first_viewed_at,
    grade,
    days_viewed,
    to_timestamp(last_ms / 1000) as last_viewed_at
from history_items
join listed_users using (user_code)
join viewed_items using (viewed_code)
join history_series using (viewed_code)
