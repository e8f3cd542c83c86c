-- One row per title whose advertising copy is longer than what any field says without it. Worst first.
with texts as (
    select item_id, genres[1] as genre, unnest(content(fields)) as text, generate_subscripts(content(fields), 1) as field
    from carded_titles
),

sentences as (
    select item_id, genre, field, unnest(regexp_extract_all(text, '[^.!?。！？\s][^.!?。！？]*[.!?。！？]*')) as sentence
    from texts
),

-- A whole sentence that stands in many titles, whatever their genre, describes none of them.
stock as (
    select sentence
    from sentences
    where strlen(sentence) >= 16 and right(sentence, 1) in ('.', '!', '?', '。', '！', '？')
    group by sentence
    having count(distinct item_id) >= 5 and (count(genre) = 0 or count(distinct genre) >= 3)
),

judged as (
    select *, sentence in (from stock) or regexp_matches(lower(sentence), $sales_talk) as is_copy
    from sentences
),

by_field as (
    select
        item_id,
        sum(if(is_copy, length(sentence), 0)) as copy_length,
        sum(if(is_copy, 0, length(sentence))) as other_length,
        list(sentence) filter (is_copy) as copies
    from judged
    where item_id in (select item_id from judged where is_copy)
    group by item_id, field
),

weighed as (
    select
        item_id,
        sum(copy_length) / sum(copy_length + other_length) as share,
        array_to_string(list_sort(flatten(list(copies))), ' ') as copy
    from by_field
    group by item_id
    having sum(copy_length) > max(other_length)
)

select title, round(share, 2) as "share of content", left(copy, 160) as copy
from weighed
inner join carded_titles using (item_id)
order by share desc, item_id
