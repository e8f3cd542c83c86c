-- Stores one row per version of a card, and per item; and defines each item's vector.
create table card_vectors as select row_hash, vector from embedded;

create table embedded_items as
select item_id, row_hash, tokens, cut, unreadable from item_cards join embedded using (row_hash) order by item_id;

create view item_embeddings as select item_id, vector from embedded_items join card_vectors using (row_hash)
