-- One row per item viewed by the cutoff, in the shape of a catalogue, for projects that have none.
select
    item_id,
    [item_id] as key,
    item_id as series,
    null::text as title,
    []::text[] as fields,
    []::text[] as genres,
    []::text[] as people,
    null::date as released,
    null::double as duration,
    []::float[][] as vectors,
    null::timestamptz as available_from,
    null::timestamptz as available_until,
    null::text as excluded_by,
    null::integer as min_age,
    null::text as offer,
    null::text[] as regions,
    null::double[] as episode,
    []::text[] as carried,
    false as withdrawn,
    item_id as row_hash,
    $cutoff as dated
from (select distinct item_id from views where known_on <= $cutoff)
