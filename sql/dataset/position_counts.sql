-- One row per surface (numbered from 0) and position: impressions and the views that followed.
-- Positions past the hundredth are counted with it.
select
    dense_rank() over (order by surface) - 1 as surface,
    place as position,
    count(*) as shown,
    count(*) filter (viewed) as viewed
from (select *, least(position, 100) as place from showings where position is not null)
where shuffled or not $only_shuffled
group by surface, place
