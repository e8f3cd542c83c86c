-- One row per sampled user and title shown to them between $start and $end (Unix milliseconds).
-- An impression is comparable if it shares a surface with one that led to a view, or if none did.
with sampled as (
    select user_code, user_id from listed_users where user_code in (select unnest($users::integer[]))
),

shown as (
    select user_code, title_code, surface, min(epoch_ms(shown_at)) as shown_ms
    from impressions
    join sampled using (user_id)
    left join (select item_id, series as catalogue_series from item_rules) using (item_id)
    join title_rows on title_rows.series = coalesce(impressions.series, catalogue_series, item_id)
    where epoch_ms(shown_at) >= $start and epoch_ms(shown_at) < $end
    group by all
),

viewed as (
    select user_code, title_code, min(at_ms) as viewed_ms
    from history_rows
    join sampled using (user_code)
    join viewed_series using (viewed_code)
    join title_rows using (series)
    where {is_view} and at_ms >= $start and at_ms < $end
    group by all
),

judged as (
    -- A view may be known by its date alone, so any impression on that date counts as before it.
    select *, coalesce(to_timestamp(shown_ms / 1000)::date <= to_timestamp(viewed_ms / 1000)::date, false) as led_to_view
    from shown
    left join viewed using (user_code, title_code)
),

compared as (
    select
        *,
        bool_or(led_to_view) over (partition by user_code, surface)
            or not bool_or(led_to_view) over (partition by user_code) as is_comparable
    from judged
)

select user_code, title_code, bool_or(led_to_view) as led_to_view, bool_or(is_comparable) as is_comparable
from compared
group by all
