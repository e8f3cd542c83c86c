-- One row per shelf of $user, from the top.
select any_value(heading), list(coalesce(title, item_id) order by rank)
from shelves
where user_id = $user
group by shelf_rank
order by shelf_rank
