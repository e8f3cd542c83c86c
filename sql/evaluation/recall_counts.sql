-- One row per held-out user who has a labelled item outside their candidates.
with labelled as (
    select user_id, retrieved, coalesce(audit_verdict, label) as label
    from llm_labels
    where split = 'test'
)

select
    -- Candidates with no label are taken to be positive as often as the user's others.
    coalesce(avg(label) filter (retrieved), 0) * count(*) filter (retrieved) as found,
    min(outside) as outside,
    count(label) filter (not retrieved) as sampled,
    count(*) filter (not retrieved and label = 1) as hits
from labelled
join (select distinct user_id, outside from outside_sample) using (user_id)
group by user_id
having sampled > 0
order by user_id
