-- One row per user and stored rank, with the reason in words. The unknown user's ID is null.
select
    user_id,
    item_id,
    key,
    ranked_items.series,
    rank,
    ranker_rank,
    score,
    format(sentence, coalesce(viewed.name, 'titles that you viewed'), coalesce(shared_name, '')) as reason,
    route
from ranked_rows
join ranked_users using (user_code)
join ranked_items using (item_code)
left join reason_formats using (route_code)
left join reason_names using (route_code, shared_code)
left join ranked_titles as viewed on viewed.title_code = viewed_title
