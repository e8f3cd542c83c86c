-- One row: how many listed rows are of a series that the user viewed, under any offer, by the cutoff.
with listed as (
    select user_id, coalesce(series, item_id) as series
    from checked_lists
    left join checked_items using (item_id)
),

viewed as (
    select user_id, coalesce(views.series, checked_items.series, item_id) as series
    from views
    left join checked_items using (item_id)
    where known_on <= $cutoff
)

select count(*) as seen
from listed
semi join viewed using (user_id, series)
