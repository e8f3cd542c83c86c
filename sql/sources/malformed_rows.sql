-- Grain: one row per kind of fault, of the lines that did not fit the last CSV's header.
with rejected as (
    select
        line_byte_position as position,
        min(line) as line,
        max(line_byte_position + strlen(csv_line)) + 2 >= $size as is_last,
        string_split(trim(any_value(csv_line), chr(10)), chr(10)) as texts,
        -- A quote that is left open takes the rows after it. The lines of a long value are not rows.
        list_count(list_filter(texts, lambda text: len(string_split(text, $delimiter)) >= $width)) as row_like,
        bool_or(error_type = 'UNQUOTED VALUE') as is_misquoted,
        case
            when bool_or(error_type = 'LINE SIZE OVER MAXIMUM') then 'too long'
            when bool_and(regexp_full_match(csv_line, '[\s,;]*')) then 'blank'
            when is_misquoted or row_like > 1 then 'quote'
            else 'width'
        end as fault,
        len(string_split(regexp_replace(any_value(csv_line), '"[^"]*"', '', 'g'), $delimiter)) as fields
    from reject_errors
    group by position
)

select
    fault,
    sum(if(fault = 'quote', len(texts), 1)) as rows,
    min(position, 3) as examples,
    min(position) filter (row_like > 1) as swallows,
    min(position) filter (len(string_split(texts[1], $delimiter)) = $width) as fits_unquoted,
    mode(fields order by position) as fields,
    -- The last four lines: the export has changed, where one line would be a copy cut short.
    bool_or(is_last) and max(line) - max(line, 4)[4] = 3 as ends_file
from rejected
group by fault
order by examples[1]
