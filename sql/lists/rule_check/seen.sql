-- One row: how many listed rows are of a series that the user viewed, under any offer, and that may not come back yet;
-- and how many are of one where a dislike is their last word.
with listed as (
    select user_id, coalesce(series, item_id) as series, kind
    from checked_lists
    left join checked_items using (item_id)
),

said as (
    select user_id, coalesce(checked_views.series, checked_items.series, item_id) as series, viewed_at, known_on, is_dislike
    from checked_views
    left join checked_items using (item_id)
    where known_on <= $cutoff and (is_dislike or is_view)
),

pasts as (
    select
        user_id,
        series,
        max((viewed_at, is_dislike))[2] as stands_disliked,
        max(known_on) filter (not is_dislike) as last_viewed_on
    from said
    semi join listed using (user_id, series)
    group by user_id, series
)

select
    count(*) filter (
        not stands_disliked
        and kind != 'next_episode'
        and (not ($repeats or kind = 'again') or $lists_cutoff - last_viewed_on < $rest_days)
    ) as seen,
    count(*) filter (stands_disliked) as disliked
from listed
join pasts using (user_id, series)
