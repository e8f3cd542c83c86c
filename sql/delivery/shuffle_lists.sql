-- Updates one row per shuffled user and title: each of a list's n titles has each rank with probability 1/n.
-- A pinned title keeps its place, and is not among the n.
with shuffled as (
    select
        user_id,
        series,
        list_sort(list(rank) over own)[
            row_number() over (partition by user_id order by sha256(concat_ws(':', $salt, user_id, series)))
        ] as rank,
        1 / count(*) over own as order_probability
    from lists
    where {draw} < $share and placed_by is distinct from 'pin'
    window own as (partition by user_id)
)

update lists
set rank = shuffled.rank, order_probability = shuffled.order_probability
from shuffled
where lists.user_id = shuffled.user_id and lists.series = shuffled.series
