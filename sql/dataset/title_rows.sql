-- One row per title known at the instant $end, in ID order: available in the catalogue, or viewed.
-- An item that is not yet available lends its title nothing, as if the catalogue lacked it.
with arrived as (
    select *, min(available_from) over (partition by series) as series_from
    from item_rules
    where available_from is null or available_from <= $arrived_by
    qualify row_number() over (partition by series order by rule is not null, episode, offer_rank, item_id) = 1
),

viewed as (
    select series, min(first_viewed_at) as first_viewed_at
    from viewed_series
    where first_viewed_at is not null
    group by series
)

select
    (row_number() over (order by series) - 1)::integer as title_code,
    series,
    item_id,
    title,
    carried,
    coalesce(genres, []) as genres,
    coalesce(people, []) as people,
    coalesce(series_from, first_viewed_at) as first_seen_at,
    epoch($end) - epoch(if(first_seen_at > $end, $end, first_seen_at)) as since_first_seen,
    epoch($end) - epoch(released) as since_release,
    duration,
    vectors,
    row_hash
from arrived
full join viewed using (series)
order by title_code
