-- One row per title of the catalogue. `ceiling` is the lowest age of anyone who may play it. If some audience may,
-- it also has the item that stands for it as a neighbour, and who may play that. Null regions are everywhere.
with offered as (
    select arg_min(item_id, (coalesce(episode, []), offer_rank, item_id)) as item_id
    from item_rules
    semi join playable using (item_id)
    group by series
),

terms as (
    select
        item_id,
        max(item_terms.min_age) as min_age,
        if(bool_or(region = ''), null, list(region order by region)) as regions
    from item_terms
    semi join offered using (item_id)
    join item_rules using (item_id)
    where item_terms.rule is null and item_terms.offer is not distinct from item_rules.offer
    group by item_id
),

listed as (
    select series, item_id, title, carried, terms.min_age, offer, terms.regions
    from terms
    join item_rules using (item_id)
)

from (select series, min(min_age) as ceiling from item_rules group by series)
left join listed using (series)
