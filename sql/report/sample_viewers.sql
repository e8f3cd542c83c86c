-- One row per sample user. They are drawn by a hash of the ID, never by how well their list did;
-- those with a history and something to score come first.
select user_id, history_length
from listed_users
where user_id is not null
order by history_length > 0 desc, user_id in (select user_id from outcomes) desc, user_hash, user_id
limit $people
