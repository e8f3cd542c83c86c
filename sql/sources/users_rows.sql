-- Grain: one row per dump and user. Of rows that disagree, the one that allows least counts.
with contents as (
    select
        dated,
        user_id,
        floor(age)::integer as age,
        list_sort(list_distinct(offers)) as offers,
        if(len(regions) = 1, regions[1], null) as region,
        nullif(array_to_string(
            list_transform(profile, lambda text, i: ($profile::varchar[])[i] || ': ' || text), chr(10)
        ), '') as profile
    from loaded
)

select *, md5(json_array(age, offers, profile)::text || coalesce(region, '')) as row_hash
from (
    -- Rows that disagree on the region leave it unknown.
    select * replace (if(count(distinct coalesce(region, '')) over own = 1, region, null) as region)
    from contents
    window own as (partition by dated, user_id)
)
qualify row_number() over (
    partition by dated, user_id order by age nulls first, coalesce(len(offers), 0.5), offers, profile
) = 1
