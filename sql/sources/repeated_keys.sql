-- Grain: one row, about the keys that occur more than once in a dump.
with keyed as (
    select dated, hash({key}) as key_hash, loaded as content from loaded
),
keys as (
    select count(*) as copies, count(distinct hash(content)) as contents
    from keyed
    semi join (select dated, key_hash from keyed group by all having count(*) > 1) using (dated, key_hash)
    group by dated, key_hash
)
select coalesce(sum(copies - contents), 0) as exact_repeats, count(*) filter (contents > 1) as differing
from keys
