-- One row per stored rank of the shelves of one sort, less what may not be shown now, with the item chosen anew.
select user_code, user_id, default_of, audience, shelf, shelf_rank, heading_code, size, min_size, rank, series, item_id
from (
    select * exclude (item_id, user_id, default_of)
    from shelf_reserve
    where {kinds}
        and series not in (from blocked_series)
        and coalesce(reason_series not in (from unnamed_series), true)
)
join page_owners using (user_code)
{joins}
where {conditions}
