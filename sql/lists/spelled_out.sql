-- Defines the lists in words, from their coded rows. The file keeps its own copy of the names.
create table ranked_items as select item_code, item_id, series, key, carried from listable_rows;
create table ranked_titles as select title_code, coalesce(title, series) as name, series from title_rows;
create view ranked_lists as {ranked_lists};

create view reserve as select * exclude (audience, key, carried) from ranked_lists where user_id is not null;

create view recommendations as
select user_id, {columns} from ranked_lists where user_id is not null and rank <= {list_size};

create table default_lists as
select audience, age, offers, nullif(region, '') as region, item_id, series, rank, score, reason
from ({newcomer_lists})
join audiences using (audience)
order by audience, rank;

create view default_list as select item_id, series, rank, score, reason from default_lists where audience = 0;

create table default_audiences as select audience, age, offers, nullif(region, '') as region from audiences
