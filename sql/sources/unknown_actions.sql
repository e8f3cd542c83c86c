-- Grain: one row per action that has no grade, the commonest first.
select action, count(*) as size
from views
where not list_contains($named::text[], action)
group by action
order by size desc, action
