-- One row per eligible item that is thin, new or little-watched, with its priority from 1.
with viewing as (
    select
        coalesce(views.series, items_now.series) as series,
        count(distinct user_id) as viewers,
        min(viewed_at) as first_viewed_at
    from views
    left join items_now using (item_id)
    group by all
),

measured as (
    select
        item_id,
        row_hash,
        {card} as item,
        coalesce(length(array_to_string(list_select(fields, $content_fields::integer[]), '')), 0) < $thin as is_thin,
        coalesce(coalesce(available_from, first_viewed_at) >= $new_since, false) as is_new,
        coalesce(viewers, 0) as viewers
    from items_now
    semi join eligible_items using (item_id)
    left join viewing using (series)
)

select
    null::text as user_id,
    item_id,
    row_hash,
    null::text as profile,
    item,
    case when is_thin then 'thin' when is_new then 'new' else 'little-watched' end as chosen_as,
    -- Of thin items, the most watched gain most. Hash order keeps the choice steady from day to day.
    row_number() over (order by is_thin desc, is_new desc, viewers >= $few desc, md5(item_id)) as priority
from measured
where item != '' and (is_thin or is_new or viewers < $few)
