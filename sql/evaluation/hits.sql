-- One row per positive of a scored user, with its rank in {lists} or 0. A title that is listed twice has its first.
with places as (
    select user_id, coalesce(series_of.series, item_id) as series, min(rank) as rank
    from {lists}
    left join series_of using (item_id)
    semi join scored using (user_id)
    group by all
)

select person, coalesce(rank, 0) as rank, grade
from outcomes
join scored using (user_id)
left join places using (user_id, series)
