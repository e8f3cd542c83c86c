-- One row per user and rank, and the side tables that publishing reads.
create table recommendations as
select user_id, {columns}
from ranked_pairs
join (select item_id, key, carried from items_now) using (item_id)
where user_id is not null and rank <= {list_size}
order by user_id, rank;

create view reserve as
select user_id, item_id, series, rank, rank as ranker_rank, score, reason
from ranked_pairs
where user_id is not null;

create view default_list as
select item_id, series, rank, score, reason
from ranked_pairs
where user_id is null;

create view listed_features as
select user_id, series, cosine, cosine_rank
from ranked_pairs
where user_id is not null
