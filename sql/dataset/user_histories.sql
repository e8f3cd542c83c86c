-- One row per user and item viewed by the cutoff.
select user_id, item_id, history_series.series, to_timestamp(at_ms / 1000) as first_viewed_at
from history_rows
join listed_users using (user_code)
join viewed_items using (viewed_code)
join history_series using (viewed_code)
