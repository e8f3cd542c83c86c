-- Puts the title of $item in each list whose user may get it.
merge into pool
using (
    select owners.*, series, item_id
    from owners
    join playable using (audience)
    anti join barred_titles using (user_id, series)
    anti join blocked_series using (series)
    where series = (select arg_min(series, item_id != $item) from item_rules where $item in (item_id, series))
) as pinned
on pool.owner = pinned.owner and pool.series = pinned.series
when matched then update set is_pinned = true, pinned_rank = coalesce(pool.pinned_rank, $rank::integer)
when not matched then insert ({columns}, series, item_id, rank, was_listed, is_pinned, pinned_rank, is_needed)
values ({values}, pinned.series, pinned.item_id, $last, false, true, $rank::integer, false)
