-- Grain: the views that a new version of a `last_time` table adds, and the rows in `deleted`, withdrawn.
select user_id, item_id, viewed_at, min(columns(* exclude (user_id, item_id, viewed_at))), false as withdrawn
from (select {columns} from loaded anti join remembered using (user_id, item_id, viewed_at))
group by user_id, item_id, viewed_at
union all by name
select {columns}, true as withdrawn from deleted
