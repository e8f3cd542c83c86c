-- One row per shelf: how many users have it, and its rows.
select shelf, count(distinct user_code) filter (rank = 1), count(*)
from shelf_rows
join shelf_headings using (heading_code)
where rank <= size and user_code >= 0
group by shelf
