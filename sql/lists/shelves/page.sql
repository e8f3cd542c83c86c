-- One row per rank of each page under the rules, pins and quotas, in words.
select
    user_id, default_of, shelf, kind, shelf_rank, heading, rank, item_id, series, placed_by,
    if(placed_by = 'pin', 'pinned', reason_kind) as reason_kind, reason_series, reason_item_id, reason_shared
from page_rows
join page_owners using (user_code)
join shelf_headings using (heading_code)
