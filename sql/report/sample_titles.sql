-- One row per sample user and title to show: their latest views, their list, and what they viewed next.
with viewed_next as (
    select user_id, series, row_number() over (partition by user_id order by first_viewed_at, series) as place
    from outcomes
    where {named}
),

history as (
    select
        user_id,
        series,
        row_number() over (
            partition by user_id order by coalesce(max(last_viewed_at), min(first_viewed_at)) desc, series
        ) as place,
        concat_ws(
            ', ',
            case when min(grade) < 0 then 'disliked' when max(grade) > 1 then 'grade ' || max(grade) end,
            case when max(days_viewed) > 1 then 'on ' || max(days_viewed) || ' days' end
        ) as reason
    from user_histories
    where {named}
    group by user_id, series
),

parts as (
    select 'history' as part, * from history
    union all by name
    select 'next' as part, * from viewed_next
    union all by name
    select 'listed' as part, user_id, series, rank as place, reason from reserve where {named}
)

select
    part,
    user_id,
    coalesce(title, series) || if(title_code is null, ' (unknown at the cutoff)', '') as title,
    reason,
    case when part = 'listed' and viewed_next.place is not null then 'viewed' end as mark
from parts
left join titles using (series)
left join viewed_next using (user_id, series)
where parts.place <= $shown
order by parts.place
