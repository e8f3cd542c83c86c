-- One row per system, user with an impression, and rank: the served lists, and those of the model alone.
with orders as (
    select 'served' as system, user_code, title_code, rank::integer as rank from ranked_rows
    union all
    select 'ranker', user_code, title_code, ranker_rank from ranked_rows
)

from orders
semi join shown_pairs using (user_code)
where rank <= $list_size
