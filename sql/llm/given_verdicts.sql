-- One row per verdict in `given` whose pair is in the records, whichever cutoff it was exported from.
with labelled as (
    select pair_of(profile_version, item_version) as pair, user_id, item_id
    from recorded_llm_replies
    where job = 'interest'
    qualify row_number() over (partition by pair order by user_id, item_id) = 1
)

select
    labelled.*,
    $auditor::text as auditor,
    given.verdict,
    now() as recorded_at,
    given.verdict is distinct from verdicts.verdict as is_new
from given
join labelled using (pair)
left join verdicts using (pair)
order by pair
