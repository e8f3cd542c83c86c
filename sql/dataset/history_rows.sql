-- One row per user and item: the first view. A user's rows stand together, newest first.
with coded as (
    select user_code, viewed_code, epoch_ms(viewed_at) as at_ms, coalesce(device_code, 0) as device_code
    from views
    join listed_users using (user_id)
    join viewed_items using (item_id)
    left join devices using (device)
),

-- Time and device share one integer, which makes this the cheapest of aggregates.
first_views as (
    select user_code, viewed_code, min(at_ms * 256 + device_code) as packed
    from coded
    group by all
)

select user_code, viewed_code, packed >> 8 as at_ms, (packed & 255)::utinyint as device_code
from first_views
order by user_code, at_ms desc, viewed_code
