-- One row per stored rank of each user and of each audience: `addressed`, less what may not be shown now.
-- The item is chosen anew: a series whose subscription has ended may still be for rent.
select * replace (score::double as score), rank > {list_size} as refilled
from addressed
anti join barred_titles using (user_id, series)
anti join blocked_series using (series)
join playable using (audience, series)
