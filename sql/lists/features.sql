-- One row per user and stored rank, with the features that the ranker saw.
select user_id, series, {rows}.* exclude (user_code, title_code)
from {rows}
join ranked_users using (user_code)
join {codes}_titles using (title_code)
where user_id is not null
