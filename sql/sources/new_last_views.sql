-- Grain: the views that a new version of a `last_time` table adds, and those that it withdraws: the rows in
-- `deleted`, and the archived rows of each view whose rating, share watched or action is new.
with changed as (
    select user_id, item_id, viewed_at
    from (
        select user_id, item_id, viewed_at{feedback} from loaded
        except
        select user_id, item_id, viewed_at{feedback} from remembered
    )
)

select user_id, item_id, viewed_at, min(device) as device{feedback}, false as withdrawn
from loaded
semi join changed using (user_id, item_id, viewed_at)
group by user_id, item_id, viewed_at{feedback}
union all by name
select {columns}, true as withdrawn from remembered semi join changed using (user_id, item_id, viewed_at)
union all by name
select {columns}, true as withdrawn from deleted
