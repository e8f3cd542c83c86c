-- Grain: one row, about the keys that occur more than once in a dump.
with repeated as (
    select dated, {key} from loaded group by all having count(*) > 1
),

keys as (
    select count(*) as copies, count(distinct hash(loaded)) as contents
    from loaded
    semi join repeated using (dated, {key})
    group by dated, {key}
)

select coalesce(sum(copies - contents), 0) as exact_repeats, count(*) filter (contents > 1) as differing
from keys
