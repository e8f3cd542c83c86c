-- One row per item that was available by the cutoff, withdrawn or not: histories need those too.
select item_id, series, title, card, row_hash
from items_now
inner join card_versions using (row_hash)
where available_from is null or available_from <= $instant
order by item_id
