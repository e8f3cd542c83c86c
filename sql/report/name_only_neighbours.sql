-- One row per pair in `close_pairs` that shares a person, no genre and hardly a word. Closest first.
with suspects as (
    select
        cosine,
        one.item_id,
        one.title,
        other.item_id as neighbour_id,
        other.title as neighbour,
        list_sort(list_intersect(one.people, other.people)) as shared_people,
        words(one.title, one.fields) as own_words,
        words(other.title, other.fields) as their_words
    from close_pairs
    inner join carded_titles as one using (item_id)
    inner join carded_titles as other on other.item_id = close_pairs.neighbour_id
    where list_has_any(one.people, other.people) and not list_has_any(one.genres, other.genres)
),

sampled as (
    select title, fields from carded_titles order by draw limit $sample
),

-- Words that many cards hold say nothing of content, in whatever language.
common as (
    select coalesce(list(word), []) as common_words
    from (
        select word
        from (select unnest(words(title, fields)) as word from sampled)
        group by word
        having count(*) > greatest(0.1 * (select count(*) from sampled), 3)
    )
),

compared as (
    select *, list_filter(own_words, lambda word: not list_contains(common_words, word)) as telling_words
    from suspects, common
)

select
    title,
    neighbour,
    array_to_string(shared_people, ', ') as "shared name",
    round(cosine::double, 3) as cosine
from compared
where len(list_intersect(telling_words, their_words)) <= 0.1 * least(len(telling_words), len(their_words))
qualify row_number() over (
    partition by least(item_id, neighbour_id), greatest(item_id, neighbour_id) order by item_id
) = 1
order by cosine desc, item_id, neighbour_id
