-- Defines the stored lists again, less `blocked_series`, which no reason names either.
create temp view reserve as
select * replace (
    (row_number() over (partition by user_id order by rank))::integer as rank,
    {unnamed}
)
from stored_reserve
anti join blocked_series using (series);

create temp view recommendations as
select user_id, {columns}
from reserve {details}
where rank <= (select max(rank) from stored_recommendations);

create temp view default_lists as
select * replace ((row_number() over (partition by audience order by rank))::integer as rank)
from stored_default_lists
anti join blocked_series using (series);

create or replace temp view default_list as
select item_id, series, rank, score, reason, reason_kind from default_lists where audience = 0
