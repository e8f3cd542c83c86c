-- Grain: one row per dump and `where` of the project file's page, with the items of which some row meets it.
-- It is no part of the items' rows, so that editing a condition changes nothing that was trained on them.
select
    ($texts::text[])[place] as condition,
    dated,
    coalesce(list(distinct item_id order by item_id) filter (meets[place]), []) as item_ids
from loaded
cross join range(1, len($texts::text[]) + 1) as places (place)
group by place, dated
order by condition, dated
