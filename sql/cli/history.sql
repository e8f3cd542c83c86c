-- One row per title that the log has for $user, newest first, with the item by which they began it.
-- An item outside the catalogue has no name.
with titled as (
    select
        item_id, coalesce(graded_views.series, item_rules.series, item_id) as series, title, viewed_at, grade,
        viewed_at::date as day
    from graded_views
    left join item_rules using (item_id)
    where user_id = $user
),

standings as (
    select
        series,
        min({'is_no_view': grade <= 0, 'at': viewed_at, 'item_id': item_id, 'title': title}) as first_row,
        max(day) filter (titled.grade > 0) as last_viewed,
        count(distinct day) filter (titled.grade > 0) as days,
        if(arg_max(grade, (viewed_at, -grade)) filter (grade != 0) < 0, -1, max(grade)) as standing,
        list(distinct item_id) as items
    from titled
    group by series
)

select
    first_row.at::date as first_viewed, first_row.item_id, series, first_row.title, last_viewed, days,
    standing as grade, items
from standings
order by if($repeats, last_viewed, null) desc nulls last, first_row.at desc, first_row.item_id
