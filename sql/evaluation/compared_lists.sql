-- Defines one row per side, user and listed title, for a sample of the users who have both lists.
create temp table compared_users as
select user_code, user_id, user_hash, history_length
from listed_users
semi join their_lists using (user_id)
order by user_hash, user_code
limit {sample};

create temp table compared_lists as
with sides as (
    select 'A' as system, user_id, item_id, rank from recommendations
    union all
    select 'B', user_id, item_id, rank from their_lists
),

titled as (
    select system, user_code, coalesce(series_of.series, item_id) as series, min(rank) as rank
    from sides
    join compared_users using (user_id)
    left join series_of using (item_id)
    where rank <= {k}
    group by all
)

select system, user_code, title_code, series, coalesce(title, series) as name, rank
from titled
left join titles using (series)
