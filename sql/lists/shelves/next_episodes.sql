-- One row per user and show in progress: the first episode after their latest that they may play and have not viewed.
with episodes as (
    select item_id, series, episode, available_from, dense_rank() over (partition by series order by episode) as place
    from item_rules
    where episode is not null
),

watched as (
    select user_id, episodes.series, place, any_value(episode[1]) as season, max(viewed_at) as viewed_at
    from graded_views
    join episodes using (item_id)
    where grade > 0
    group by user_id, episodes.series, place
),

since_latest as (
    select
        user_id,
        coalesce(audience, 0) as audience,
        series,
        place,
        first(season) over latest as last_season,
        first(viewed_at) over latest as last_viewed_at
    from watched
    left join members using (user_id)
    window latest as (partition by user_id, series order by viewed_at desc, place desc)
    qualify place >= first(place) over latest
),

on_offer as (
    select audience, episodes.series, place, arg_min(item_id, (offer_rank, item_id)) as item_id
    from audiences
    join item_terms using (region)
    join episodes using (item_id)
    where rule is null and may_play(age, offers, min_age, offer)
    group by audience, episodes.series, place
),

-- The one that is wanted follows straight on from some episode that was viewed.
followers as (
    select user_id, viewed.series, on_offer.place, item_id, last_season, last_viewed_at
    from since_latest as viewed
    asof join on_offer
        on on_offer.audience = viewed.audience and on_offer.series = viewed.series and on_offer.place > viewed.place
),

firsts as (
    from followers
    anti join watched using (user_id, series, place)
    anti join disliked_titles using (user_id, series)
    qualify row_number() over (partition by user_id, series order by place) = 1
)

select
    user_id,
    firsts.series,
    item_id,
    len(episode) > 1 and episode[1] != last_season as is_new_season,
    greatest(last_viewed_at, available_from) as lively_at
from firsts
join episodes using (item_id)
