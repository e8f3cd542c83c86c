-- One row per participant, in ID order: whether they have had an impression since their first list.
select coalesce(last_shown >= entered, false) as shown
from participants
left join (select user_id, max(known_on) as last_shown from impressions group by user_id) using (user_id)
order by user_id
