-- One row per item of the series that $name belongs to, or is, with its terms in $region, or else its widest.
-- The item named comes first.
with named as (
    select series from item_rules where $name in (item_id, series) order by item_id != $name limit 1
),
terms as (
    select item_id, offer, offer_rank, min_age, rule, available_from, available_until
    from item_terms
    where region = $region
    union all
    select item_id, offer, offer_rank, min_age, rule, available_from, available_until
    from item_rules
    where $region is null or $region not in (from user_regions)
),
reach as (
    select item_id, list(region order by region) filter (rule is null) as regions
    from item_terms
    semi join named using (series)
    group by item_id
)
select
    item_id, series, title, terms.offer, terms.min_age, terms.rule,
    case when not list_contains(reach.regions, '') then reach.regions end as regions,
    terms.available_from::text as available_from,
    terms.available_until::text as available_until
from item_rules
join terms using (item_id)
join reach using (item_id)
order by item_id != $name, terms.rule is not null, episode, terms.offer_rank, item_id
