-- Grain: one row per dump and user. Of rows that disagree, the one that allows least counts.
with contents as (
    select
        dated,
        user_id,
        floor(age)::integer as age,
        list_sort(list_distinct(offers)) as offers,
        nullif(array_to_string(
            list_transform(profile, lambda text, i: ($profile::varchar[])[i] || ': ' || text), chr(10)
        ), '') as profile
    from loaded
)

select *, md5(json_array(age, offers, profile)) as row_hash
from contents
qualify row_number() over (
    partition by dated, user_id order by age nulls first, coalesce(len(offers), 0.5), offers, profile
) = 1
