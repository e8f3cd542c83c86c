-- One row per title in `similar_items`, with the lowest age of those who may meet it there.
select item_id, series, age, offer, regions
from (
    select similar_series as series, min(ceiling) as age
    from similar_items
    join {terms} using (series)
    group by all
)
join {terms} using (series)
