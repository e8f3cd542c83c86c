-- One row per other title, nearest to $item first, in one space of vectors.
with space as ({vectors}),

named as (
    select series, vector from space inner join item_rules using (item_id) where item_id = $item
),

compared as (
    select
        item_rules.*,
        -- A withdrawn row may hold a vector of an earlier length.
        case
            when len(space.vector) = len(named.vector)
                then round(list_cosine_similarity(space.vector, named.vector)::double, 3)
        end as cosine
    from space
    inner join item_rules using (item_id)
    inner join named on named.series != item_rules.series
    where rule is distinct from 'not yet available'
)

select cosine, item_id, title, genres, rule as ineligible
from compared
where isfinite(cosine)
qualify row_number() over (partition by series order by cosine desc, rule is not null, offer_rank, item_id) = 1
order by cosine desc, item_id
limit $count
