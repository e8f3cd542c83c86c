-- One row per impression, up to $through, of a title that its user had not viewed yet.
-- A first view is credited to the last impression before it, if that was on the same date or within the hour.
with series_of as (
    select item_id, arg_max(series, (known_on, series)) as series
    from {catalog}
    where known_on <= $through
    group by item_id
),

shown as (
    select distinct
        user_id,
        coalesce(impressions.series, series_of.series, item_id) as series,
        shown_at,
        known_on,
        -- Some services count positions from 0.
        position + (select (min(position) = 0)::integer from impressions where known_on <= $through) as position,
        surface
    from impressions
    left join series_of using (item_id)
    where known_on <= $through
),

first_views as (
    select
        user_id,
        coalesce(graded_views.series, series_of.series, item_id) as series,
        min(viewed_at) as viewed_at,
        min(known_on) as viewed_on
    from graded_views
    left join series_of using (item_id)
    where grade > 0 and known_on <= $through
    group by all
),

-- A bare date is read as noon, which says nothing of the order within that day.
unseen as (
    select *
    from shown
    left join first_views using (user_id, series)
    where case
        when viewed_at is null or shown_at <= viewed_at then true
        when viewed_on = known_on then time '12:00' in (viewed_at::timestamp::time, shown_at::timestamp::time)
    end
),

-- The set of lists in force when it was shown.
placed as (
    select unseen.*, publication
    from unseen
    asof left join served_sets on shown_at >= served_from
),

shuffled_rows as (
    select publication, user_id, series, rank as position, true as was_shuffled
    from serving_log
    where order_probability < 1
)

select
    user_id,
    series,
    shown_at,
    known_on,
    position,
    surface,
    coalesce(was_shuffled or list_contains($shuffled_surfaces::varchar[], surface), false) as shuffled,
    coalesce(viewed_on = known_on or epoch(viewed_at) - epoch(shown_at) <= 3600, false)
        and row_number() over (partition by user_id, series order by shown_at desc, position, surface) = 1 as viewed
from placed
left join shuffled_rows using (publication, user_id, series, position)
