-- One row per recorded reply about a pair of llm_labels that was made with another rubric, model or text.
select (answer::json ->> 'label')::integer as label, * exclude (answer, job)
from recorded_llm_replies
semi join answers using (user_id, item_id)
anti join answers using (request_id)
where job = 'interest'
order by user_id, item_id, asked_at
