-- One row per pair of texts that has a label. Its stratum is that label and how near the item was.
select
    pair,
    user_id,
    item_id,
    label,
    verdict,
    (label, case when not retrieved then 'outside' when cosine_rank <= 10 then 'near' else 'far' end) as stratum
from (select *, pair_of(profile_version, item_version) as pair from llm_labels)
left join verdicts using (pair)
where label is not null
qualify row_number() over (partition by pair order by user_id, item_id) = 1
