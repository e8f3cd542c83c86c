-- Macros that read a time from a number or from text. Each gives NULL rather than a guess.
-- `bare` is the time of day of a date that has none. `list_transform([x], ...)[1]` names x once.

-- While a source is read, the session has that source's zone. Days still end in the project's.
create or replace temp macro project_zone() as coalesce(getvariable('project_zone'), current_setting('timezone'));

create or replace temp macro project_day(instant) as timezone(project_zone(), instant)::date;

-- Noon stands for a date as a whole, which no zone moves to another day.
create or replace temp macro on_day(day, bare) as
    timezone(if(bare = '12:00', project_zone(), current_setting('timezone')), day + bare::time);

-- A Unix time with an exponent and under eight digits is 1,000 seconds coarse, unless the rest were zeros.
create or replace temp macro is_rounded(t) as regexp_full_match(t, '\d([.,]\d{0,6})?[Ee]\+?\d+');

-- 20240105, 202401050903, 20240105090300, or Unix time from 1973 on, whose size tells its unit.
create or replace temp macro number_time(n, bare) as case
    when n between 19000101 and 99991231
        then on_day(try_strptime(n::bigint::text, '%Y%m%d')::date, bare)
    when n between 190001010000 and 210001010000
        then try_strptime(n::bigint::text, '%Y%m%d%H%M')::timestamptz
    when n between 19000101000000 and 99991231235959
        then try_strptime(n::bigint::text, '%Y%m%d%H%M%S')::timestamptz
    when n = 0 or n between 1e8 and 1e11 then make_timestamptz((n::decimal(38, 6) * 1000000)::bigint)
    when n between 1e11 and 1e14 then make_timestamptz((n::decimal(38, 6) * 1000)::bigint)
    when n between 1e14 and 1e17 then make_timestamptz(n::bigint)
    when n between 1e17 and 9e18 then make_timestamptz(n::bigint // 1000)
end;

-- `slashed` is the format of 03/04/2024 in this column, if its values tell.
create or replace temp macro written_day(day, slashed) as case
    when regexp_full_match(day, '\d{4}-0\d-\d') then null  -- cut short
    when regexp_full_match(day, '\d{4}\D.*|\d{8}') then try_strptime(
        day, ['%Y-%m-%d', '%Y/%m/%d', '%Y.%m.%d', '%Y%m%d', '%Y年%m月%d日'])
    when regexp_full_match(day, '\d\d?[/-]\d\d?[/-]\d{4}') then try_strptime(replace(day, '-', '/'), slashed)
    when regexp_full_match(day, '.*\d{4}') then try_strptime(
        replace(day, ',', ''), ['%d.%m.%Y', '%d %b %Y', '%d %B %Y', '%d-%b-%Y', '%b %d %Y', '%B %d %Y'])
end::date;

create or replace temp macro written_clock(clock) as try_strptime(
    regexp_replace(replace(upper(clock), ',', '.'), ' ?([AP]M)$', ' \1'),
    ['%H:%M:%S', '%H:%M', '%H:%M:%S.%n', '%I:%M:%S %p', '%I:%M %p', '%H%M%S'])::time;

-- Most abbreviations name several zones (BST is also Bangladesh), so only those of RFC 822 and JST count.
create or replace temp macro written_zone(zone) as case
    when zone = '' then ''
    when regexp_full_match(zone, '(GMT|UTC)? ?[+-]\d\d(:?\d\d)?') then regexp_extract(zone, '[+-].*')
    when regexp_full_match(zone, '[A-Za-z]+/[A-Za-z_/-]+') then ' ' || zone
    else map {
        'Z': '+00', 'UT': '+00', 'UTC': '+00', 'GMT': '+00', 'JST': '+09', 'EDT': '-04', 'EST': '-05',
        'CDT': '-05', 'CST': '-06', 'MDT': '-06', 'MST': '-07', 'PDT': '-07', 'PST': '-08'
    }[upper(zone)]
end;

create or replace temp macro written_time(t, bare, slashed) as list_transform(
    [regexp_extract(
        regexp_replace(t, '[\s\p{Zs}]+', ' ', 'g'),
        '(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?'
        || '(\d+[-/.年]\d+[-/.月]\d+日?|\d{8}|\d\d?[ -][a-z]+[ -]\d{4}|[a-z]+ \d\d?,? \d{4})'
        || '(?:[T, ]+(\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?|\d{6}) ?(.*))?$',
        ['day', 'clock', 'zone'])],
    lambda part: case
        when part.clock = '' then on_day(written_day(part.day, slashed), bare)
        else try_cast(
            (written_day(part.day, slashed) + written_clock(part.clock))::text || written_zone(part.zone)
            as timestamptz)
    end
)[1];

-- The first three cases are the common ones, made fast.
create or replace temp macro text_time(t, bare, slashed) as case
    when regexp_full_match(t, '\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z| UTC|[+-]\d\d(:?\d\d)?)?')
        then try_cast(t as timestamptz)
    when regexp_full_match(t, '\d{4}-\d\d-\d\d') then on_day(try_cast(t as date), bare)
    when regexp_full_match(t, '\d{1,19}(\.\d+)?') then number_time(try_cast(t as decimal(28, 6)), bare)
    when regexp_full_match(t, '\d(\.\d+)?[Ee]\+?\d\d?') then number_time(try_cast(t as decimal(28, 6)), bare)
    else written_time(t, bare, slashed)
end;
