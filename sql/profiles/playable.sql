-- Temporary tables of what each reader may get.
create temp table coded_items as
select row_number() over (order by item_id) - 1 as item_code, *
from eligible_items
join item_embeddings using (item_id);

create temp table audiences as
select user_code, coalesce(audience, 0) as audience from readers left join audience_members using (user_id);

create temp table playable as select audience, item_code from eligible_titles join coded_items using (item_id);

-- One row per reader and item of a title that they have viewed.
create temp table seen as
select distinct user_code, item_code
from views
join readers using (user_id)
left join item_cards using (item_id)
join coded_items on coded_items.series = coalesce(views.series, item_cards.series)
