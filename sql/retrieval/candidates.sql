-- One row per user and candidate, with each route's score and rank.
select user_id, item_id, series, {opinions}
from candidate_rows
join candidate_users using (user_code)
join listable_items using (item_code)
where user_id is not null
