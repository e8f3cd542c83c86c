-- One row per neighbour of $series, which itself need not be listable.
select row_number() over (order by rank) as rank, item_id, neighbour_titles.title, genres, score, basis as "by"
from neighbours
join neighbour_titles on neighbour_titles.series = similar_series
left join (select item_id, genres from item_rules) using (item_id)
where neighbours.series = $series and similar_series not in (from blocked_series)
order by neighbours.rank
limit $count
