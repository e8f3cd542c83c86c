-- One row: how many users have a list, and how many different titles those lists hold.
select count(*) filter (rank = 1) as users, count(distinct title_code) as titles
from ranked_rows
where rank <= $size and user_code != (select user_code from listed_users where user_id is null)
