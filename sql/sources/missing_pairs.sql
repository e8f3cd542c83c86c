-- Grain: one row per row of {before} whose user and item are not in {now}, with the pair's last date.
select *, max(known_on) over (partition by user_id, item_id) as last_on
from {before}
anti join {now} using (user_id, item_id)
