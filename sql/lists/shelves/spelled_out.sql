-- Defines the pages in words. The newcomers' page of audience A has the user code -1 - A.
create table shelf_users as select user_code, user_id from listed_users;

create view shelf_owners as
select user_code, user_id, null::integer as default_of from shelf_users where user_id is not null
union all
select -1 - audience, null, audience from shelf_audiences;

create view shelf_reserve as
select user_code, user_id, default_of, shelf_rank, rank::integer as rank, shelf_items.* exclude (item_code), shelf_headings.*
from shelf_rows
join shelf_owners using (user_code)
join shelf_headings using (heading_code)
join shelf_items using (item_code);

create view shelves as select user_id, {columns} from shelf_reserve where rank <= size and user_id is not null;

create view default_shelves as
select audience, age, offers, nullif(region, '') as region, {default_columns}
from shelf_reserve
join shelf_audiences on audience = default_of
where rank <= size
