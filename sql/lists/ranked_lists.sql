-- One row per user and stored rank, with the reason in words. The unknown user's ID is null, and so is
-- that of an audience's newcomer, whose code is below zero.
select
    user_id,
    case when user_code < 0 then -1 - user_code end as audience,
    item_id,
    key,
    carried,
    items.series,
    rank,
    ranker_rank,
    score,
    format(sentence, coalesce(viewed.name, 'titles that you viewed'), coalesce(shared_name, '')) as reason,
    viewed.series as reason_series,
    route
from {rows}
left join ranked_users using (user_code)
join {items} as items using (item_code)
left join reason_formats using (route_code)
left join {names} using (route_code, shared_code)
left join {titles} as viewed on viewed.title_code = viewed_title
