-- Defines the lists in words, from their coded rows.
create table ranked_users as select user_code, user_id from listed_users;

update default_audiences set region = null where region = '';

create view ranked_lists as {ranked_lists};

create view reserve as select * exclude (audience, title, key, carried) from ranked_lists where user_id is not null;

create view recommendations as
select user_id, {columns} from ranked_lists where user_id is not null and rank <= {list_size};

create table default_lists as
select audience, age, offers, region, item_id, series, rank, score, reason, reason_kind
from ({newcomer_lists})
join default_audiences using (audience)
order by audience, rank;

create view default_list as select item_id, series, rank, score, reason, reason_kind from default_lists where audience = 0
