-- One row: the users of the arm $arm, those for whom its file has no title, and those with too few.
select count(*), count(*) filter (titles is null), count(*) filter (coalesce(titles, 0) < $list_size)
from assigned
left join (select user_id, count(*) as titles from arm_lists group by user_id) using (user_id)
where arm = $arm
