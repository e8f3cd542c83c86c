-- One row per title that $user has viewed, newest first, with the item by which they began it.
-- An item outside the catalogue has no name.
with viewed as (
    select item_id, any_value(series) as series, min(viewed_at) as first_viewed_at
    from views
    where user_id = $user
    group by item_id
),
titled as (
    select first_viewed_at, item_id, coalesce(viewed.series, item_rules.series, item_id) as series, title
    from viewed
    left join item_rules using (item_id)
)
select first_viewed_at::date as first_viewed, item_id, series, title, list(item_id) over (partition by series) as items
from titled
qualify row_number() over (partition by series order by first_viewed_at, item_id) = 1
order by first_viewed_at desc, item_id
