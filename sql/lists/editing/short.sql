-- One row per list that has fewer than {count} wanted titles.
select owners.*, {count} - coalesce(held, 0) as lacking
from owners
left join (select owner, count(*) as held from pool where {wanted} group by owner) using (owner)
where lacking > 0
