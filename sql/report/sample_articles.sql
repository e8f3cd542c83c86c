-- One row per sample profile and listed item, marked where the LLM thought it of interest.
select
    'listed' as part,
    user_id,
    coalesce(title, item_id) as title,
    reason,
    case when label = 1 then 'interested' end as mark
from (select user_id, item_id, rank, reason from recommendations)
join eligible_items using (item_id)
left join (select user_id, item_id, label from llm_labels) using (user_id, item_id)
where list_contains($users::text[], user_id) and rank <= $shown
order by rank
