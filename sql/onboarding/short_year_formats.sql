-- Grain: one row per format with a two-digit year that may read $column of `sampled`.
with cells as (
    select text from (unpivot sampled on columns(*) into name name value text) where name = $column
),

shapes as (
    select distinct
        regexp_extract(text, '[-/. ]') as mark,
        case
            when regexp_matches(text, '(?i):\d\d:\d\d [ap]m$') then ' %I:%M:%S %p'
            when regexp_matches(text, '(?i):\d\d [ap]m$') then ' %I:%M %p'
            when regexp_matches(text, ':\d\d:\d\d$') then ' %H:%M:%S'
            when regexp_matches(text, ':\d\d$') then ' %H:%M'
            else ''
        end as clock
    from cells
    where regexp_matches(text, '^\d\d?[-/. ](\d\d?|[A-Za-z]{3})[-/. ]\d\d\b')
)

select replace(day, '/', mark) || clock as format
from shapes, unnest(['%d/%b/%y', '%d/%m/%y', '%m/%d/%y', '%y/%m/%d']) as days (day)
order by format
