-- Macros that read one cell as an ID, a flag, a number, a list or a vector. Unreadable gives NULL.

create or replace temp macro tidy(t) as nullif(trim(t, e' \t\r\n' || chr(160) || chr(12288)), '');

-- Past `exact`, a float has lost the last digits of the ID.
create or replace temp macro float_id(n, exact) as case
    when isfinite(n) and abs(n) < exact then if(n = trunc(n), n::bigint::text, n::text)
end;

-- 1.23457E+18 is what a spreadsheet leaves of a long ID. A line break comes from an unclosed quote.
create or replace temp macro text_id(t, from_floats) as case
    when regexp_matches(t, '^\d[.,]\d+[Ee]\+\d+$|\n') then null
    when from_floats then regexp_replace(t, '^(-?\d+)\.0+$', '\1')
    else t
end;

-- As JSON, Python or PostgreSQL prints a list or an object. [REC] is a title, and {0A1B-...} a GUID.
create or replace temp macro is_printed_list(t) as case
    when ascii(t) in (40, 91, 123) then regexp_full_match(t,
        '(?s)\[\s*([''"{\[].*[''"}\]]|[-\d.\s]*|[^\[\]]*,[^\[\]]*)\s*\]'
        || '|\{(\d*|[^{}]*[,"''].*)\}|\(([''"].*[''"]|\d+),.*\)')
    else false
end;

-- How many lines a CSV value has, if they have the fields of rows; else 0. It is field `place` of 0 to `last`.
-- A delimiter before a space is taken for punctuation.
create or replace temp macro row_like_lines(t, delimiter, place, last) as list_transform(
    [list_transform(
        string_split(t, chr(10)),
        lambda line: len(regexp_extract_all(line, delimiter)) - len(regexp_extract_all(line, delimiter || ' ')))],
    lambda counts: if(
        counts[1] = last - place and counts[-1] = place
            and 2 * len(list_filter(counts[2:-2], lambda n: n = last)) >= len(counts) - 2,
        len(counts), 0)
)[1];

create or replace temp macro key_part(id) as replace(replace(id, '\', '\\'), '|', '\|');

create or replace temp macro text_flag(t) as case
    when lower(t) in ('true', 't', 'yes', 'y', '1', '1.0') then true
    when lower(t) in ('false', 'f', 'no', 'n', '0', '0.0') then false
end;

create or replace temp macro finite(n) as if(isfinite(n), n, null);

-- 1,234 could be either; 1,5 and 1,234.5 cannot.
create or replace temp macro written_number(t) as try_cast(case
    when regexp_full_match(t, '-?\d+,(\d\d?|\d{4,})') then replace(t, ',', '.')
    when regexp_full_match(t, '-?\d{1,3}((,\d{3})+\.\d+|(,\d{3}){2,})') then replace(t, ',', '')
    when regexp_full_match(t, '-?\d{1,3}([. ]\d{3})+,\d+') then translate(t, ',. ', '.')
    when regexp_full_match(t, '-?\d{1,3}( \d{3})+(\.\d+)?') then replace(t, ' ', '')
    else regexp_replace(t, '\+$', '')
end as double);

create or replace temp macro text_number(t) as finite(coalesce(
    try_cast(t as double),
    written_number(translate(t, '０１２３４５６７８９．，' || chr(160) || chr(8239), '0123456789.,  '))
));

create or replace temp macro text_percentage(t) as if(suffix(t, '%'), text_number(tidy(t[:-2])) / 100, null);

create or replace temp macro within(n, low, high) as if(n between low and high, n, null);

-- Words that look the same are the same, whichever system composed the accents. IDs are left alone.
create or replace temp macro words(t) as nfc_normalize(replace(t, chr(160), ' '));

create or replace temp macro tidy_list(parts) as
    list_filter(list_transform(parts, lambda part: words(tidy(part))), lambda part: part is not null);

-- A JSON array, or a list as Python, NumPy or DuckDB prints it.
create or replace temp macro bracketed_list(t) as case
    when not (starts_with(t, '[') and suffix(t, ']')) then null
    when json_valid(t) then t ->> '$[*]'
    else try_cast(
        regexp_replace(replace(replace(t, '\u3000', chr(12288)), '\xa0', ' '), '([''"])\s+([''"])', '\1, \2', 'g')
        as varchar[])
end;

create or replace temp macro text_list(t, separator := '|') as
    tidy_list(coalesce(bracketed_list(t), string_split(replace(t, separator, '|'), '|')));

-- Among commas, "Robert Downey, Jr." is one name, and so is a cell that is just "Austen, Jane".
create or replace temp macro name_list(t, separator) as case
    when trim(separator) != ',' or bracketed_list(t) is not null then text_list(t, separator)
    when regexp_full_match(t, '\p{Lu}[\pL''’-]+, (\p{Lu}[\pL-]+|\p{Lu}\.)( ?\p{Lu}\.)*') then text_list(t)
    else text_list(regexp_replace(
        replace(t, ',', '|'), '(?i)\|(\s*(?:jr|sr|ii|iii|iv|inc|ltd|llc|ph\.?d|m\.?d)\.?\s*(?:\||$))', ',\1', 'g'))
end;

create or replace temp macro cell_length(t) as coalesce(len(bracketed_list(t::text)), len(t::text));

create or replace temp macro cell_contains(t, part) as
    coalesce(list_contains(bracketed_list(t::text), part::text), contains(t::text, part::text));

create or replace temp macro unmarked(parts, marks) as
    list_filter(parts, lambda part: not list_contains(marks, part));

-- Region codes hold no comma or semicolon, and their case means nothing.
-- A list of marks alone is unreadable, since an empty one is everywhere.
create or replace temp macro region_list(parts, marks) as list_transform(
    [tidy_list(regexp_split_to_array(array_to_string(parts, ','), '[,;]'))],
    lambda codes: if(
        len(codes) > 0 and list_has_all(marks, codes), null,
        list_sort(list_distinct(list_transform(unmarked(codes, marks), lambda code: upper(code)))))
)[1];

create or replace temp macro sort_key(number, t) as
    if(number is null, nullif(regexp_extract_all(t, '\d+'), [])::double[], [number]);

create or replace temp macro joined(parts) as nullif(array_to_string(parts, ', '), '');

create or replace temp macro text_vector(t) as
    try_cast(regexp_split_to_array(trim(t, e'[] \n'), '\s*[,|]\s*|\s+') as float[]);

create or replace temp macro usable_vector(v) as case
    when list_count(v) = len(v) and isfinite(list_sum(v)) and (list_max(v) > 0 or list_min(v) < 0) then v
end;

create or replace temp macro year_start(t) as case
    when regexp_full_match(t, '[12]\d{3}(\.0+)?') then make_date(t[:4]::integer, 1, 1)
    when regexp_full_match(t, '[12]\d{3}-\d\d') then try_cast(t || '-01' as date)
end;

-- Undoes the joining of key parts.
create or replace temp macro key_part_at(id, place) as
    regexp_replace(regexp_extract_all(id, '(?:[^|\\]|\\.)+')[place], '\\(.)', '\1', 'g');
