-- One row per user and published rank: `offered`, less what may not be shown now, closed up.
-- A null user is the unknown user, whose list is the default one.
with ranked as (
    select user_id, series, rank, score, reason, experiment, arm
    from offered
    anti join seen_by_catalogue using (user_id, series)
    where user_id is not null and not is_forgotten(user_id)
    union all by name
    select series, rank, score, reason from default_list
),

showable as (
    select item_id, series, offer, offer_rank, min_age
    from item_rules
    where rule is null and series not in (from blocked_series)
),

-- The offer is chosen anew: a series whose subscription has ended may still be for rent.
playable as (
    select ranked.*, showable.item_id
    from ranked
    join showable using (series)
    left join users_now using (user_id)
    where may_play(users_now.age, users_now.offers, showable.min_age, showable.offer)
    qualify row_number() over (
        partition by ranked.user_id, ranked.series order by showable.offer_rank, showable.item_id, ranked.rank
    ) = 1
),

closed_up as (
    select * replace (row_number() over (partition by user_id order by rank, series)::integer as rank),
        rank > $list_size as refilled
    from playable
)

select
    user_id, item_id, series, rank, score::double as score, reason, experiment, arm,
    rank as planned_rank, 1::double as order_probability, refilled
from closed_up
where rank <= $list_size
