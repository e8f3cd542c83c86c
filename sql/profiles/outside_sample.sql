-- One row per held-out user and item in a random sample of those that they could get but that were not retrieved.
with outside as (
    select user_id, item_id
    from readers
    join audiences using (user_code)
    join playable using (audience)
    join coded_items using (item_code)
    anti join seen using (user_code, item_code)
    anti join candidate_pairs using (user_id, item_id)
    where split = 'test'
)

select user_id, item_id, count(*) over (partition by user_id) as outside
from outside
qualify row_number() over (partition by user_id order by md5(user_id || item_id), item_id) <= $size
order by user_id, item_id
