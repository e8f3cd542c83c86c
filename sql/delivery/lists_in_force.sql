-- Defines one row per user and rank of a published set, from its serving log, as the rule check reads them.
create temp table lists as
select user_id, item_id, series from read_parquet({file}, hive_partitioning = false);

-- An audience's list is not logged. Its titles are among its members'.
create temp table audience_lists (audience integer, age integer, offers text[], region text, item_id text)
