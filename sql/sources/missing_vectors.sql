-- Grain: one row, about one vector column. A dump's usual length is its most common one.
with lengths as (
    select dated, len(vectors[$place]) as length, count(*) as rows from loaded group by all
),

dumps as (
    select
        sum(rows) as rows,
        coalesce(sum(rows) filter (length is null), 0) as absent,
        coalesce(max(rows) filter (length is not null), 0) as usual
    from lengths
    group by dated
)

select sum(absent) as absent, sum(rows - absent - usual) as wrong_length, sum(rows) as rows from dumps
