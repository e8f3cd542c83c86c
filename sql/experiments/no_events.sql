-- No rows: what a project without [experiment.events] has of them.
select
    null::varchar as user_id,
    null::date as known_on,
    0 as starts, 0 as reached, 0 as watch_time, 0 as drop_offs, 0 as retained, 0 as purchases
where false
