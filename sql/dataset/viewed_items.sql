-- One row per item viewed by the cutoff, in ID order. Its series is null unless the log itself names it.
select
    (row_number() over (order by item_id) - 1)::integer as viewed_code,
    item_id,
    min(series) as series,
    min(viewed_at) as first_viewed_at
from views
group by item_id
order by viewed_code
