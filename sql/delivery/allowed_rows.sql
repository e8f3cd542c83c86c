-- One row per stored rank of each user and of each audience: `offered`, less what may not be shown now.
-- The item is chosen anew: a series whose subscription has ended may still be for rent.
with allowed as (
    select offered.*, coalesce(people.audience, defaults.audience, 0) as audience
    from offered
    anti join barred_titles using (user_id, series)
    anti join blocked_series using (series)
    left join members as people using (user_id)
    left join members as defaults on defaults.default_of = offered.default_of
    where not coalesce(is_forgotten(offered.user_id), false)
)

select * replace (score::double as score), rank > {list_size} as refilled
from allowed
join playable using (audience, series)
