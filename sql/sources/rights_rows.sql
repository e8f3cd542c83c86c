-- Grain: one row per dump, item and licence. A bound that cannot be read makes a licence that never holds.
with contents as (
    select
        dated,
        item_id,
        nullif(regions, []) as regions,
        if(available_from > '1000-01-01', least(available_from, '9000-01-01'), null) as available_from,
        case
            when list_count(unreadable) > 0 then timestamptz '1000-01-01'
            when available_until < '9000-01-01' then greatest(available_until, '1000-01-01')
        end as available_until
    from loaded
)
select distinct *, md5(json_array(regions, epoch_us(available_from), epoch_us(available_until))) as row_hash
from contents
