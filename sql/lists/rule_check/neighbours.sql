-- One row per listed neighbour and region, as the list of an audience that its row says may play it.
select
    row_number() over () as audience,
    item_id,
    age,
    [offer] as offers,
    region
from (select item_id, age, offer, unnest(coalesce(regions, [null])) as region from listed_neighbours)
