-- Defines one row per published rank of each user and of each audience, closed up.
create temp table closed_up as
select
    * exclude (rank, audience) replace ({reason}),
    (row_number() over (partition by user_id, default_of order by rank, series))::integer as place
from ({rows})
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
