-- Grain: one row, with the shares of `cells` that hold each sort of private value. `people` names the users.
with texts as (
    select text, row_number() over () as place from cells where text is not null
),

naming_users as (
    select distinct place
    from (
        select place, trim(unnest(regexp_split_to_array(lower(text), '[,;|\[\]{}"'']'))) as part from texts
        union all
        -- Within a sentence, only a word that is plainly an ID counts.
        select place, unnest(regexp_extract_all(lower(text), '[a-z][\w-]*[\d_][\w-]*')) from texts
    )
    where part in (select name from people) and (len(part) > 4 or not regexp_full_match(part, '\d+'))
)

select
    avg((
        regexp_matches(text, '[\w.+-]+@[\w-]+\.[a-zA-Z]{2,}')
        or regexp_matches(text, '\+\d[\d ().-]{7,}\d|\b0\d{1,4}[ -]\d{3,4}[ -]?\d{3,4}\b')
        or regexp_matches(text, '(\(\d{2,4}\) ?|\b\d{3}[ .-])\d{3,4}[ .-]\d{4}\b')
        or regexp_matches(text, '(^|[\s"''\[])(~?/[\w.-]+/\w|[A-Za-z]:\\|\\\\\w|(s3|gs|file|smb|s?ftp)://)')
        or regexp_matches(text, '\b\d{1,3}(\.\d{1,3}){3}\b')
    )::integer) as contacts,
    avg((
        regexp_matches(text, '^\S*(https?://|www\.)\S+$|(?i)\.(mp[34]|mkv|mov|mxf|m3u8|jpe?g|png|pdf|xlsx?|docx?)$')
        or regexp_matches(text, '[$€£¥] ?\d|\d ?([€円]|(USD|EUR|GBP|JPY)\b)|\b(USD|EUR|GBP|JPY) ?\d')
        or regexp_matches(text, '(?i)\b(confidential|internal (use|only)|do not (share|publish|promote)|todo|nda)\b')
        or regexp_matches(text, '^\{.*:')  -- an object may hold anything
    )::integer) as business,
    avg((place in (from naming_users))::integer) as users
from texts
