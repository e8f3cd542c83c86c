-- One row per held-out user, numbered from 0, and candidate that has a label or a verdict.
select
    dense_rank() over (order by user_id) - 1 as "user",
    rank,
    ranker_rank,
    cosine_rank,
    coalesce(audit_verdict, label) as label
from llm_labels
join reserve using (user_id, item_id)
where split = 'test' and coalesce(audit_verdict, label) is not null
order by user_id, item_id
