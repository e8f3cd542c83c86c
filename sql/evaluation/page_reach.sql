-- One row per scored user: the share of their positives that are on their page, and among as many popular titles.
-- Titles that could not be positives, such as a show in progress, are not counted on either side.
with pasts as materialized (
    from barred_titles semi join scored using (user_id)
),

shown as (
    select user_id, series from pages anti join pasts using (user_id, series)
),

sizes as (
    select
        user_id,
        coalesce(audience, 0) as audience,
        coalesce(on_page, 0) as titles,
        titles + coalesce(barred, 0) as depth
    from scored
    left join members using (user_id)
    left join (select user_id, count(*) as on_page from shown group by user_id) using (user_id)
    left join (select user_id, count(*) as barred from pasts group by user_id) using (user_id)
),

charts as (
    select audience, series, row_number() over (partition by audience order by {popularity} desc, series) as place
    from playable
    join titles using (series)
    anti join blocked_series using (series)
    qualify place <= (select max(depth) from sizes)
),

popular as (
    select user_id, series
    from sizes
    join charts using (audience)
    anti join pasts using (user_id, series)
    where place <= depth
    qualify row_number() over (partition by user_id order by place) <= titles
)

select
    avg((shown.series is not null)::integer) as page,
    avg((popular.series is not null)::integer) as popular,
    any_value(titles) as titles
from outcomes
join sizes using (user_id)
left join shown using (user_id, series)
left join popular using (user_id, series)
group by user_id
order by user_id
