-- Grain: one row: whether `dump_before` and `newest_dump` are dumps of one table, rather than two of its days.
select
    exists (from newest_dump semi join dump_before using (user_id, item_id, viewed_at))
    or (not exists (from newest_dump) and (select count(distinct known_on) > 2 from dump_before))
