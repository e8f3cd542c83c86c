-- One row: the users of the arm $arm, those for whom its file has no title, and those with too few; then
-- the first two again for users with a history.
select
    count(*),
    count(*) filter (titles is null),
    count(*) filter (coalesce(titles, 0) < $list_size),
    count(*) filter (history_length > 0),
    count(*) filter (history_length > 0 and titles is null and has_choice)
from assigned
join listed_users using (user_code, user_id)
left join (select user_id, count(*) as titles from arm_lists group by user_id) using (user_id)
left join (select distinct user_code, true as has_choice from simple_rows) using (user_code)
where arm = $arm
