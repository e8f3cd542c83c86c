-- Defines `usual_lists` again, with each premiere ahead of the first stored row that it outscores.
create or replace temp view usual_lists as
with scored as (
    select *, min(score) over (partition by user_id, default_of order by rank) as level, false as is_premiere
    from stored_lists
    union all by name
    select * exclude (audience), audience as default_of, score as level, true as is_premiere
    from premieres
    where series in (select series from playable)
),
genres as (
    select series, arg_min(genres[1], item_id) as genre from item_rules group by series
),
-- Stored rows already keep to [ranking] max_per_genre, so a premiere has only the room that they leave.
capped as (
    select
        scored.*,
        is_premiere and genre is not null and coalesce(
            row_number() over (partition by user_id, default_of, genre order by is_premiere, rank) > {cap}, false
        ) as is_over
    from scored
    left join genres using (series)
)
select
    * exclude (rank, level, is_premiere, is_over),
    row_number() over (partition by user_id, default_of order by is_over, level desc, is_premiere, rank) as rank
from capped
