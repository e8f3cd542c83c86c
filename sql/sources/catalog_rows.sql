-- Grain: one row per dump, item and distinct content. Fields and vectors are kept under their column's
-- name, so that archived rows still fit after `card` or `vectors` is edited.
with usual_lengths as (
    select dated, list(length order by place) as lengths
    from (
        select dated, place, first(length order by length is null, copies desc, length desc) as length
        from (
            select dated, place, len(vector) as length, count(*) as copies
            from (select dated, unnest(vectors) as vector, generate_subscripts(vectors, 1) as place from loaded)
            group by all
        )
        group by all
    )
    group by all
),

contents as (
    select
        dated,
        item_id,
        key,
        series,
        title,
        map($card::varchar[], fields) as fields,
        coalesce(genres, []) as genres,
        list_filter(flatten(people), lambda name, i: list_position(flatten(people), name) = i) as people,
        released,
        duration,
        map(
            $vectors::varchar[],
            list_transform(vectors, lambda vector, i: if(len(vector) = lengths[i], vector, null))
        ) as vectors,
        -- 0001-01-01 and 9999-12-31 stand for no bound, and overflow in other zones.
        if(available_from > '1000-01-01', least(available_from, '9000-01-01'), null) as available_from,
        if(available_until < '9000-01-01', greatest(available_until, '1000-01-01'), null) as available_until,
        coalesce(
            ($flags::varchar[])[list_position(flags, true)],
            if(meets_condition, null, 'eligible_if'),
            list_filter($rules::varchar[], lambda name: list_contains(unreadable, name))[1]
        ) as excluded_by,
        ceil(min_age)::integer as min_age,
        offer,
        nullif(regions, []) as regions,
        -- An episode of unknown place comes last.
        nullif(flatten(list_transform(episode, lambda key: coalesce(key, [1e300]))), []) as episode,
        map($carry::varchar[], carried) as carried
    from loaded
    left join usual_lengths using (dated)
)

select distinct
    *,
    md5(json_array(
        item_id, series, title, fields, genres, people, released, duration, vectors,
        epoch_us(available_from), epoch_us(available_until), excluded_by, min_age, offer
    )::text || if(
        -- Columns that a project does not map stay out of the hash, which its archive holds.
        regions is null and episode is null and cardinality(carried) = 0, '', json_array(regions, episode, carried)::text
    )) as row_hash
from contents
