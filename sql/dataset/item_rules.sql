-- One row per item: what the catalogue says of it, with its terms in the region where they are widest.
-- `rule` is null if it is eligible in some region.
select items_now.* exclude (fields, offer, min_age, available_until), terms.* exclude (item_id)
from items_now
join (
    select item_id, offer, offer_rank, min_age, available_until, rule
    from item_terms
    qualify row_number() over (
        partition by item_id order by rule is not null, rule = 'outside its regions', min_age, region
    ) = 1
) as terms using (item_id)
