-- Temporary tables of what each reader may get. Readers with the same age and offers are one audience.
create temp table coded_items as
select row_number() over (order by item_id) - 1 as item_code, *
from eligible_items
join item_embeddings using (item_id);

create temp table audiences as
select user_code, age, offers, dense_rank() over (order by age, offers) - 1 as audience
from readers;

-- One row per audience and title: of a series, the playable item whose offer comes first.
create temp table playable as
select audience, item_code
from (select distinct audience, age, offers from audiences)
join coded_items on may_play(age, offers, min_age, offer)
qualify row_number() over (partition by audience, series order by offer_rank, item_id) = 1;

-- One row per reader and item of a title that they have viewed.
create temp table seen as
select distinct user_code, item_code
from views
join readers using (user_id)
left join item_cards using (item_id)
join coded_items on coded_items.series = coalesce(views.series, item_cards.series)
