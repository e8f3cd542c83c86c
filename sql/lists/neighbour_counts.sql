-- One row per basis: how many rows of `similar_items` have it.
select basis_code, count(*)
from neighbour_rows
join neighbour_titles using (title_code)
where rank <= $count and item_id is not null
group by basis_code
