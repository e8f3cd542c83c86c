-- Grain: one row per user who is in the table as known on {cutoff}.
select *
from users
semi join (
    select user_id, max(known_on) as known_on from users where known_on <= {cutoff} group by user_id
) using (user_id, known_on)
where not withdrawn
