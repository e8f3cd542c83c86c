-- Defines a sample of users, first those with a history and something to score, and then those of them who are scored.
create temp table page_users as
select *, row_number() over (order by is_scored desc, history_length > 0 desc, user_hash, user_id) as place
from (
    select user_id, user_hash, history_length, user_id in (select user_id from outcomes where has_history) as is_scored
    from listed_users
    where user_id is not null
)
qualify place <= {sample};

create temp table scored as
select user_id, row_number() over (order by user_id) - 1 as person from page_users where is_scored;

create temp view scored_rows as
select
    user_id, null::integer as default_of, audience, series, item_id,
    row_number() over (partition by user_id order by rank) as rank
from (
    select user_id, coalesce(audience, 0) as audience, series, rank
    from reserve
    semi join scored using (user_id)
    left join members using (user_id)
    anti join blocked_series using (series)
)
join playable using (audience, series)
