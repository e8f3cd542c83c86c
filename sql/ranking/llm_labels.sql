-- One row per user and item. `label` is the model's, and is null unless its reply parsed.
select
    user_id,
    item_id,
    (answer ->> 'label')::integer as label,
    verdicts.verdict as audit_verdict,
    answers.* exclude (user_id, item_id, profile, item, answer, settled)
from answers
left join verdicts on verdicts.pair = pair_of(profile_version, item_version)
order by user_id, cosine_rank, item_id
