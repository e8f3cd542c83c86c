-- One row per positive that is in {lists}. A title that is listed twice counts once, at its first place.
with titled as (
    select user_id, coalesce(series_of.series, item_id) as series, rank
    from {lists}
    left join series_of using (item_id)
)

select person, min(rank) as rank
from titled
join outcomes using (user_id, series)
join scored using (user_id)
group by person, series
