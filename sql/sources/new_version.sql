-- Grain: the rows of each key that differs between `dumps` and the last state in `archived`.
with last_rows as (
    select * exclude (version, withdrawn)
    from (from archived qualify version = max(version) over (partition by {key}))
    where not withdrawn
),

differing as (
    select {key}
    from (select {key}, row_hash from dumps union all select {key}, row_hash from last_rows)
    group by {key}, row_hash
    having count(*) = 1
)

select * exclude (dated), false as withdrawn from dumps semi join differing using ({key})
union all by name
select *, true as withdrawn from last_rows anti join dumps using ({key})
