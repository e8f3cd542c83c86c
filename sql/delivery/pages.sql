-- Defines one row per rank of each user's page, as it is checked and logged, and of each audience's.
create temp view shelved_rows as
select user_id, shelf, kind, shelf_rank, rank, item_id, series, reason_series, placed_by from pages where user_id is not null;

create temp table default_pages as from pages join default_audiences on audience = default_of
