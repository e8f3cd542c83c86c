-- One row per user and title that they have viewed since {rested}, or that stands disliked.
-- At publishing, a view may have arrived since the lists were built, and a newer dump may move an episode to
-- another series.
with titled as not materialized (
    select
        user_id, coalesce(graded_views.series, item_rules.series, item_id) as series, viewed_at, graded_views.known_on,
        grade
    from graded_views
    left join item_rules using (item_id)
),

dislikes as (
    select user_id, series, max(viewed_at) as disliked_at from titled where grade < 0 group by all
)

select user_id, series from titled where grade > 0 and known_on > date {rested}
union
select user_id, series
from dislikes
where not exists (
    from titled
    where titled.user_id = dislikes.user_id and titled.series = dislikes.series
        and grade > 0 and viewed_at > disliked_at
)
