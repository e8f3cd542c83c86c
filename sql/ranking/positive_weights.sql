-- One row per user and title whose view followed an impression: how much more than 1 it weighs.
select user_code, title_code, (weight - 1)::float as extra
from view_weights
join listed_users using (user_id)
join title_rows using (series)
