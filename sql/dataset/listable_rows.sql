-- One row per eligible item, in ID order. Days left are null where the row may know the future.
select
    (row_number() over (order by item_id) - 1)::integer as item_code,
    item_id,
    series,
    title,
    key,
    carried,
    title_code,
    offer,
    offer_rank,
    min_age,
    case when dated <= $cutoff then (epoch(available_until) - epoch($end)) / 86400 end as days_left
from item_rules
join (select series, title_code from title_rows) using (series)
where rule is null
order by item_code
