-- One row per user and title whose view followed an impression: how much more than 1 it weighs.
select user_code, series, (($weights::double[])[least(position, len($weights))] - 1)::float as extra
from showings
join listed_users using (user_id)
where viewed and position is not null
