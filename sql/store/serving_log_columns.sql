-- No rows: the columns that the serving log has even before anything is published.
select
    null::varchar as publication,
    null::date as cutoff,
    null::timestamptz as published_at,
    null::timestamptz as served_from,
    null::varchar as model_id,
    null::varchar as user_id,
    null::varchar as item_id,
    null::varchar as series,
    null::integer as rank,
    null::integer as planned_rank,
    null::double as order_probability,
    null::double as score,
    null::varchar as reason,
    null::varchar as reason_kind,
    null::varchar as placed_by,
    null::varchar as experiment,
    null::varchar as arm
where false
