-- One row per user and listed title, in codes.
select 'served' as system, user_code, title_code
from ranked_rows
join ranked_users using (user_code)
where user_id is not null and rank <= {size}
