-- Grain: one row, about the keys of the shard in `apart`: how many it has, how many of them it repeats itself,
-- and how many are also in another shard of the same dump.
with own as (
    select {dated}, hash({key}) as key_hash, count(*) as copies from apart group by all
),

everywhere as (
    select {dated}, hash({key}) as key_hash, count(*) as copies from loaded group by all
)

select count(*), count(*) filter (own.copies > 1), count(*) filter (everywhere.copies > own.copies)
from own
join everywhere using (dump, key_hash)
