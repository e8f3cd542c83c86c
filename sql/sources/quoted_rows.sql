-- Grain: one row, about the values with line breaks in the file that was staged last.
-- Among many texts, one of two lines may look like rows by chance.
select
    min(rowid) filter (quoted_lines > 0) as first_row,
    max(quoted_lines) > 2 or avg(sign(quoted_lines)) >= 0.5 as is_telling
from staged
where rowid >= $first and quoted_lines is not null
