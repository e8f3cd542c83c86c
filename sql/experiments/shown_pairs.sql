-- One row per title that was ever shown to a listed user who has an impression after $cutoff.
-- Of a title's impressions in the window only the first counts: whether more follow depends on its outcome.
with pairs as (
    select
        user_id,
        series,
        arg_min({position: coalesce(position, 1), viewed: viewed}, (shown_at, position, surface))
            filter (known_on > $cutoff and (position is not null or not $has_positions)) as first_in_window
    from showings
    group by all
)

select user_code, title_code, series, first_in_window.position, first_in_window.viewed
from pairs
join listed_users using (user_id)
left join titles using (series)
qualify count(first_in_window) over (partition by user_code) > 0
