-- One row per rank of each page, from rows that have gaps: thin shelves are left out, and the rest close up.
with ranked as (
    select * replace ((row_number() over (own order by rank))::integer as rank), count(*) over own as held
    from ({rows})
    window own as (partition by user_code, shelf_rank)
)

select * exclude (held) replace ((dense_rank() over (partition by user_code order by shelf_rank))::integer as shelf_rank)
from ranked
where rank <= size and held >= min_size
