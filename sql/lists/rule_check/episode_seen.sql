-- One row: how many next episodes their user has viewed, under any offer.
with viewed as (
    select user_id, checked_items.series, episode
    from checked_views
    join checked_items using (item_id)
    where known_on <= $cutoff and is_view and not is_dislike
)

select count(*) as episode_seen
from (select user_id, series, episode from checked_lists join checked_items using (item_id) where kind = 'next_episode')
semi join viewed using (user_id, series, episode)
