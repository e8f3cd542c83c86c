-- One row per item and region that users are in: its age rating and offer there, and the first rule that
-- bars it there, or null if none does.
select
    items_now.item_id,
    series,
    episode,
    user_regions.region,
    terms.offer,
    coalesce(list_position($offer_order::text[], terms.offer), len($offer_order::text[]) + 1) as offer_rank,
    case when $rated then coalesce(terms.min_age, 18) else 0 end as min_age,
    terms.available_from,
    least(terms.available_until, nullif(licensed_until, 'infinity')) as available_until,
    case
        when withdrawn then 'withdrawn'
        when terms.item_id is null then 'outside its regions'
        when terms.rule is not null then terms.rule
        when $needs_licence and licensed_until is null then 'no rights'
    end as rule
from items_now
cross join user_regions
left join ({terms}) as terms using (item_id, region)
left join ({licences}) as licences using (item_id, region)
