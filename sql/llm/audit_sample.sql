-- One row per pair to audit. Strata take turns, and a pair's name is a hash, so nothing hints at its label.
with chosen as (
    from stratified
    where verdict is null
    order by row_number() over (partition by stratum order by md5(pair)), stratum
    limit $size
)

select pair, user_id, item_id, profile, card as item, null::text as verdict
from chosen
join readers using (user_id)
join item_cards using (item_id)
