-- One row per version of an item that was known by the cutoff, and available by $instant.
with enrichment as (
    select
        row_hash,
        min(description) as generated_description,
        min(tags) as generated_tags,
        min(themes) as generated_themes,
        min(mood) as generated_mood
    from item_enrichment
    group by row_hash
),

versions as (
    select distinct row_hash, title, fields
    from catalog
    where available_from is null or available_from <= $instant
)

select *
from versions
left join enrichment using (row_hash)
