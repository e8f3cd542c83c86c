-- One row per rank of the pages of the first $people users of the sample.
select
    user_id,
    history_length,
    shelf_rank,
    heading,
    rank,
    coalesce(title, series) as title,
    genres[1] as genre,
    placed_by,
    outcomes.series is not null as is_viewed_next
from pages
join (from page_users where place <= $people) using (user_id)
left join (select item_id, title, genres from item_rules) using (item_id)
left join outcomes using (user_id, series)
order by place, shelf_rank, rank
