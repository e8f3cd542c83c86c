-- One row for the main list and for each shelf that holds $series: for how many users, and at which ranks.
with by_rank as (
    select shelf, rank, count(*) as users, count_if(placed_by = 'pin') as pins, count_if(placed_by = 'quota') as quotas
    from ({rows})
    where series = $series and user_id is not null
    group by all
)

select
    coalesce('shelf ' || shelf, 'main list') as "on",
    sum(users)::bigint as users,
    nullif(sum(pins), 0)::bigint as "by a pin",
    nullif(sum(quotas), 0)::bigint as "by a quota",
    string_agg(rank || ': ' || users, ', ' order by rank) as "rank: users"
from by_rank
group by shelf
order by shelf nulls first
