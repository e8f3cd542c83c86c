-- Defines one row per stored rank of each user, and of each audience's default list.
create temp view stored_lists as
select user_id, series, rank, score, reason, reason_kind, reason_series, reason_item_id, reason_shared from reserve
union all by name
select audience as default_of, series, rank, score, reason, reason_kind from default_lists;

create temp view usual_lists as from stored_lists
