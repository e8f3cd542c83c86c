-- Grain: one row per user and date on which the user changed.
select
    user_id,
    age,
    offers,
    region,
    profile,
    withdrawn,
    dated,
    if(dated = (select min(dated) from changes), date '0001-01-01', dated) as known_on
from changes
order by known_on, user_id
