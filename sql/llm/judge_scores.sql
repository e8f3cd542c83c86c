-- One row per sampled user and judged item. `label` is null unless the reply parsed.
select
    user_id,
    item_id,
    (answer ->> 'label')::integer as label,
    * exclude (user_id, item_id, profile, item, answer, settled)
from answers
order by user_id, item_id
