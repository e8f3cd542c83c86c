-- One row per user and title shown to them at least $times times after $since, and since they last viewed it.
with shown as (
    select user_id, coalesce(impressions.series, item_rules.series, item_id) as series, shown_at
    from impressions
    left join item_rules using (item_id)
    where impressions.known_on > $since
),

counted as (
    select user_id, series, count(distinct shown_at) as times
    from shown
    left join ({last_views}) using (user_id, series)
    where shown_at > last_viewed_at or last_viewed_at is null
    group by user_id, series
    having times >= $times
)

select user_code, title_code, times
from counted
join listed_users using (user_id)
join title_rows using (series)
