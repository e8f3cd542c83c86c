-- One row per labelled user and item to label: a candidate, or one of the sample outside them.
with chosen as (
    select user_id, item_id, true as retrieved, text_score as cosine, text_rank::integer as cosine_rank from candidates
    union all by name
    select user_id, item_id, false as retrieved from outside_sample
)

select chosen.*, split, profile, card as item
from chosen
join readers using (user_id)
join item_cards using (item_id)
where split is not null
