-- One row per title with more than half of its card's fields empty. Emptiest first.
with gaps as (
    select item_id, title, list_filter($card::varchar[], lambda name, place: fields[place] is null) as missing
    from carded_titles
)

select title, array_to_string(missing, ', ') as "empty fields"
from gaps
where 2 * len(missing) > len($card::varchar[])
order by len(missing) desc, item_id
