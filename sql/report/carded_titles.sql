-- One row per title in the catalogue, with its first item's card. `draw` is a random order, seeded by the ID.
with contents as (
    select distinct on (row_hash) row_hash, fields, genres, people, vectors
    from catalog
),

withdrawals as (
    select item_id from catalog group by item_id having arg_max(withdrawn, known_on)
)

select
    item_id, series, coalesce(title, item_id) as title, row_hash, fields, genres, people, vectors,
    md5_number(series) as draw
from item_cards
inner join contents using (row_hash)
anti join withdrawals using (item_id)
qualify row_number() over (partition by series order by item_id) = 1
