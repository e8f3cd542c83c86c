-- Grain: one row per user who has opted in, by the newest dump up to $today. A table without dumps has no dates.
select user_id
from loaded
where dated is not distinct from (select max(dated) from loaded where dated <= $today)
group by user_id
having bool_and(meets[1])
