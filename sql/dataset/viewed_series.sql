-- One row per item of the log: its series, and its first view if that came before the instant $end.
select
    viewed_code,
    coalesce(viewed_items.series, item_rules.series, item_id) as series,
    case when first_viewed_at < $end then first_viewed_at end as first_viewed_at
from viewed_items
left join item_rules using (item_id)
