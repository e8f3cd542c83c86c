-- Grain: the rows of each key that differs from the dump before. A key that is gone repeats its last
-- rows as withdrawn. `dumps` holds full dumps, told apart by `dated`, and $dates has their dates:
-- a dump may have no rows.
with dates as (
    select dated, lag(dated) over (order by dated) as before, lead(dated) over (order by dated) as after
    from (select unnest($dates::date[]) as dated)
),

states as (
    select {key}, dated, bit_xor(md5_number(row_hash)) as state from dumps group by all
),

steps as (
    select
        {key},
        dated,
        after,
        coalesce(lag(dated) over own != before or lag(state) over own != state, true) as changed,
        lead(dated) over own is distinct from after as gone
    from states
    join dates using (dated)
    window own as (partition by {key} order by dated)
)

select rows.*, false as withdrawn
from dumps as rows
semi join (from steps where changed) using ({key}, dated)
union all by name
select rows.* replace (steps.after as dated), true as withdrawn
from dumps as rows
join steps using ({key}, dated)
where steps.gone
