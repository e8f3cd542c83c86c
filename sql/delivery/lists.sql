-- Defines one row per published rank of each user and of each audience: `offered`, less what may not be
-- shown now, closed up. The item is chosen anew: a series whose subscription has ended may still be for rent.
create temp table closed_up as
with allowed as (
    select offered.*, coalesce(people.audience, defaults.audience, 0) as audience
    from offered
    anti join barred_titles using (user_id, series)
    anti join blocked_series using (series)
    left join members as people using (user_id)
    left join members as defaults on defaults.default_of = offered.default_of
    where not coalesce(is_forgotten(offered.user_id), false)
),
unnamed as (
    from blocked_series
    union
    select series from item_rules group by series having bool_and(excluded_by is not null and rule is not null)
)
select
    * exclude (rank, audience) replace (score::double as score, {unnamed}),
    (row_number() over (partition by user_id, default_of order by rank, series))::integer as place,
    rank > {list_size} as refilled
from allowed
join playable using (audience, series)
qualify place <= {list_size};

create temp table audience_lists as
select * rename (place as rank)
from closed_up
join default_audiences on audience = default_of;

-- A null user is the unknown user, whose list is that of audience 0.
create temp table lists as
select * exclude (default_of, place, reason_series), place as rank, place as planned_rank, 1::double as order_probability
from closed_up
where coalesce(default_of, 0) = 0;

drop table closed_up
