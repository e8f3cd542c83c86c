-- One row per user and published rank, with the features that the ranker saw.
select
    $publication as publication,
    $cutoff::date as cutoff,
    $published_at::timestamptz as published_at,
    $served_from::timestamptz as served_from,
    $model_id as model_id,
    user_id,
    lists.item_id,
    series,
    lists.rank,
    lists.planned_rank,
    lists.order_probability,
    lists.score,
    lists.reason,
    lists.reason_kind,
    lists.placed_by,
    lists.experiment,
    lists.arm,
    offered_features.* exclude (user_id, series)
from lists
left join offered_features using (user_id, series)
