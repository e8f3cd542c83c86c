-- One row per judged user: the share found relevant of their list's top, and of their other candidates.
select coalesce(avg(label) filter (listed), 'nan') as listed, coalesce(avg(label) filter (not listed), 'nan') as other
from judge_scores
group by user_id
