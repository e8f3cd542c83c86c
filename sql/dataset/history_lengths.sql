-- Adds to each listed user the number of titles that the log has for them, of any grade.
create or replace table listed_users as
with lengths as (
    select user_code, count(distinct series_code) as titles
    from history_rows
    join (select viewed_code, (dense_rank() over (order by series))::integer as series_code from history_series) using (viewed_code)
    group by user_code
)

select listed_users.*, coalesce(titles, 0)::integer as history_length
from listed_users
left join lengths using (user_code)
order by user_code
