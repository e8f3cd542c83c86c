-- One row per user who was ever served in the experiment: their arm, and the date of their first list.
select user_id, arg_min(arm, served_from) as arm, min(served_from)::date as entered
from serving_log
where experiment = $name and rank = 1
group by user_id
