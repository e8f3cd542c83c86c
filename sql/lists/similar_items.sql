-- One row per title that may be listed and each of its nearest others that may stand beside it, by {terms}.
select *
from (
    select
        own.item_id,
        ({rank})::integer as rank,
        other.item_id as similar_item_id,
        score,
        own.series,
        other.series as similar_series,
        other.title as similar_title,
        basis,
        other.min_age,
        other.offer,
        other.regions
        {carried}
    from neighbours
    join {terms} as own using (series)
    join {terms} as other on other.series = similar_series
    where own.item_id is not null and other.min_age <= own.ceiling
)
where rank <= {count}
