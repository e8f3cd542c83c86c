-- One row per item and region that users are in: the catalogue row that counts there. The region '' is
-- the unknown one, so it takes the strictest of the item's rows, and needs one that holds everywhere.
with versions as (
    from catalog
    where known_on <= $cutoff
    qualify known_on = max(known_on) over (partition by item_id)
),
places as (
    select region from user_regions
    union
    select unnest(regions) from versions semi join (from versions where regions is null) using (item_id)
),
-- A row that names the region overrides one that holds everywhere.
counted as (
    select versions.*, region
    from versions
    join places on regions is null or list_contains(regions, region)
    qualify row_number() over (
        partition by item_id, region
        order by regions is null, precedence(available_from, available_until, excluded_by, min_age, row_hash)
    ) = 1
),
judged as (
    select
        item_id, region, offer, min_age, available_from, available_until,
        barring_rule(withdrawn, excluded_by, available_from, available_until) as rule
    from counted
)
select item_id, region, offer, min_age, available_from, available_until, rule
from judged
semi join user_regions using (region)
where region != ''
union all
select item_id, region, offer, strictest_age, available_from, available_until, coalesce(rule, strictest_rule)
from (
    select *, max(coalesce(min_age, 18)) over item as strictest_age, min(rule) over item as strictest_rule
    from judged
    window item as (partition by item_id)
)
where region = ''
