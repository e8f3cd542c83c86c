-- Grain: one row, about the dates such as 03/04/2024 in a column that time_format does not read.
with slashed as (
    select file_no, record, {text} as text, regexp_extract(text, '(\d+)\D(\d+)', ['one', 'two']) as part
    from raw
    where regexp_matches({column}, '^\s*(\pL+,? )?\d\d?[/-]\d\d?[/-]\d\d\d\d') and {unformatted}
)

select
    bool_or(part.one::integer > 12) as day_first,
    bool_or(part.two::integer > 12) as month_first,
    min([file_no, record]) as place,
    arg_min(text, [file_no, record]) as example
from slashed
