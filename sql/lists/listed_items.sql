-- One row per user and listed item, without the joins that reasons need.
select user_id, item_id
from ranked_rows
join ranked_users using (user_code)
join ranked_items using (item_code)
where rank <= {list_size}
