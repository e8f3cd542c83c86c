-- One row per user and stored rank, with the reason in words. The unknown user's ID is null.
select
    user_id,
    {audience} as audience,
    items.item_id,
    title,
    key,
    carried,
    items.series,
    rank,
    ranker_rank,
    score,
    format(sentence, coalesce(viewed.name, 'titles that you viewed'), coalesce(shared_name, '')) as reason,
    reason_kind,
    viewed.series as reason_series,
    coalesce(viewed.item_id, viewed.series) as reason_item_id,
    shared_name as reason_shared,
    route
from {rows}
join ranked_users using (user_code)
join {codes}_items as items using (item_code)
left join reason_formats using (route_code)
left join {codes}_names using (route_code, shared_code)
left join {codes}_titles as viewed on viewed.title_code = viewed_title
