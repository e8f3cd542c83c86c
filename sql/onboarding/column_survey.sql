-- Grain: one row per column of `sampled` that has any value, with the shares of values of each sort.
with cells as (
    select name[2:]::integer as place, text from (unpivot sampled on columns(*) into name name value text)
),

timed as (
    select
        *,
        if(regexp_matches(text, '\d{4}') and strlen(text) < 50, coalesce(
            text_time(text, '12:00', '%d/%m/%Y'), text_time(text, '12:00', '%m/%d/%Y')), null) as time,
        left(text, 300) as start
    from cells
),

common as (
    select place, map(list(text order by copies desc, text), list(copies order by copies desc, text)) as counts
    from (
        select place, text, count(*) as copies from cells group by place, text
        qualify row_number() over (partition by place order by copies desc, length(text), text) <= 60
    )
    group by place
)

select
    place,
    count(*) as filled,
    count(*) / (select count(*) from sampled) as full_share,
    count(distinct text) as different,
    (select counts from common where common.place = timed.place) as counts,
    avg(length(text)) as length,
    -- Most numbers of nine digits or more are valid Unix times, so only recent ones count.
    avg((time is not null and (try_cast(text as double) is null or time between '1995-01-01' and now()))::int),
    coalesce(avg((strftime(time, '%H%M%S') not in ('000000', '120000'))::integer), 0) as clocks,
    avg((coalesce(try_cast(text as double), text_number(start)) is not null)::integer) as numbers,
    avg((text_flag(text) is not null)::integer) as flags,
    avg(regexp_matches(start, '^\[\s*(-?\d+\.\d[\d.eE+-]*,?\s*){2}')::integer) as vectors,
    avg(regexp_matches(text, '(?s)^(\[.*\]|\{.*[:,].*\})$')::integer) as nested,
    avg(contains(start, ' ')::integer) as spaced,
    avg(regexp_matches(start, '(?i)\b(the|and|of|to|with|for|is)\b')::integer) as english,
    avg(regexp_matches(start, '[\p{Hiragana}\p{Katakana}]')::integer) as japanese,
    avg((length(regexp_replace(start, '[\x00-\x7f\PL]', '', 'g')) > 0.1 * length(start))::integer) as foreign_script,
    min(time::date) filter (time >= '1971-01-02') as earliest
from timed
group by place
order by place
