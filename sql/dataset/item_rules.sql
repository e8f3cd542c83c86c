-- One row per item: the first rule that bars it from $instant through $until, or null if none does.
-- The rules that depend on the user are in may_play.
select
    * exclude (fields) replace (case when $rated then coalesce(min_age, 18) else 0 end as min_age),
    coalesce(list_position($offer_order::text[], offer), len($offer_order::text[]) + 1) as offer_rank,
    case
        when withdrawn then 'withdrawn'
        when excluded_by is not null then excluded_by
        when available_from > $instant then 'not yet available'
        when available_until <= $until then 'expired'
    end as rule
from items_now
