-- One row per item that $user has viewed, newest first. An item outside the catalogue has no title.
with viewed as (
    select item_id, any_value(series) as series, min(viewed_at) as first_viewed_at
    from views
    where user_id = $user
    group by item_id
)

select
    first_viewed_at::date as first_viewed,
    item_id,
    coalesce(viewed.series, item_rules.series, item_id) as series,
    title
from viewed
left join item_rules using (item_id)
order by first_viewed_at desc, item_id
