-- One row per sampled user whose two lists hold different titles, those with a history first.
with both_lists as (
    select
        user_code,
        coalesce(list(name order by rank) filter (system = 'A'), []) as first,
        coalesce(list(name order by rank) filter (system = 'B'), []) as second
    from compared_lists
    group by user_code
    having list(series order by series) filter (system = 'A')
        is distinct from list(series order by series) filter (system = 'B')
),

chosen as (
    select *, count(*) over () as changed, row_number() over (order by history_length = 0, user_hash, user_code) as place
    from both_lists
    join compared_users using (user_code)
    qualify place <= $count
),

viewed as (
    select user_code, list(name order by at_ms desc, name)[:5] as viewed
    from (
        select user_code, series, any_value(coalesce(title, series)) as name, min(first_ms) as at_ms
        from (from history_items where grade > 0)
        semi join chosen using (user_code)
        join history_series using (viewed_code)
        left join titles using (series)
        group by user_code, series
    )
    group by user_code
)

select changed, user_id, coalesce(viewed, []) as viewed, first, second
from chosen
left join viewed using (user_code)
order by place
