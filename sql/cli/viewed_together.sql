-- One row per other item, by the cosine between its set of viewers and that of $item.
with viewed as not materialized (
    select user_id, item_id from graded_views where grade > 0
),

viewers as (
    select distinct user_id from viewed where item_id = $item
),

shared as (
    select item_id, count(distinct user_id) as shared_viewers
    from viewed
    semi join viewers using (user_id)
    where item_id != $item
    group by item_id
),

audiences as (
    select item_id, count(distinct user_id) as own_viewers
    from viewed
    semi join shared using (item_id)
    group by item_id
)

select
    round(shared_viewers / sqrt(own_viewers * (select count(*) from viewers)), 3) as cosine,
    item_id,
    genres,
    shared_viewers
from shared
inner join audiences using (item_id)
left join item_rules using (item_id)
order by cosine desc, item_id
limit $count
