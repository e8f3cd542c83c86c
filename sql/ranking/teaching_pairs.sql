-- One row per labelled pair of each user who has both a 1 and a 0, without which there is nothing to order.
select *, dense_rank() over (order by user_id) - 1 as user_number
from (from training_set qualify count(distinct label) over (partition by user_id) = 2)
order by user_id, item_id
