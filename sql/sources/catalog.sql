-- Grain: one row per item, content and date on which the item changed.
select
    item_id,
    key,
    coalesce(key[$series_part::integer], if($has_series, series, null), item_id) as series,
    title,
    list_transform($card::varchar[], lambda name: fields[name]) as fields,
    genres,
    people,
    released,
    duration,
    list_transform($vectors::varchar[], lambda name: vectors[name]) as vectors,
    available_from,
    available_until,
    excluded_by,
    min_age,
    offer,
    regions,
    episode,
    list_transform($carry::varchar[], lambda name: carried[name]) as carried,
    withdrawn,
    row_hash,
    dated,
    if(dated = (select min(dated) from changes), date '0001-01-01', dated) as known_on
from changes
order by known_on, item_id, row_hash
