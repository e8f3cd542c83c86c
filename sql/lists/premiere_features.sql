-- One row per user and premiere that was ranked for them, with the features that the ranker saw.
select user_id, series, premiere_values.* exclude (user_code, title_code)
from premiere_values
join ranked_users using (user_code)
join title_rows using (title_code)
where user_id is not null
