-- Grain: one row for blank lines and one for the others, of those that did not fit the last CSV's header.
with rejected as (
    select
        line_byte_position as position,
        bool_and(regexp_full_match(csv_line, '[\s,;]*')) as blank,
        bool_or(error_type = 'LINE SIZE OVER MAXIMUM') as too_long,
        -- An unclosed quote swallows the lines after it.
        max(if(error_type = 'UNQUOTED VALUE', len(string_split(trim(csv_line, chr(10)), chr(10))), 1)) as lines
    from reject_errors
    group by position
)

select blank, sum(lines) as rows, min(position, 3) as examples, min(position) filter (too_long) as too_long
from rejected
group by blank
