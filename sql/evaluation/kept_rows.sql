-- Defines a sample of users, and one row per stored rank that is of one of them or is a hit.
create temp table sampled_users as
select user_code from listed_users where user_id is not null order by user_hash, user_code limit {sample};

create temp table kept_rows as
select user_code, title_code, rank, ranker_rank
from ranked_rows
semi join ({users}) using (user_code)
where least(rank, ranker_rank) <= {size} and {kept};

create temp table system_lists (system text, user_code integer, title_code integer, rank integer)
