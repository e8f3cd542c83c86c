-- One row per user and show in progress, in codes, the one that was last viewed or renewed first.
select user_code, title_code, item_code, is_new_season
from next_episodes
join listed_users using (user_id)
join listable_rows using (item_id)
order by user_code, lively_at desc, title_code
