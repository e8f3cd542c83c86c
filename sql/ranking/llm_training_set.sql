-- One row per training user and candidate that has a label or a verdict. Failures are left out.
select
    user_id,
    item_id,
    coalesce(audit_verdict, llm_labels.label) as label,
    cosine,
    readers.vector as user_vector,
    item_embeddings.vector as item_vector
from llm_labels
join (select user_id, vector from readers) as readers using (user_id)
join item_embeddings using (item_id)
where split = 'train' and retrieved and coalesce(audit_verdict, llm_labels.label) is not null
order by user_id, item_id
