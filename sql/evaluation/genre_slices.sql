-- One row per genre, for those that most users viewed: the positives that have it.
with tagged as (
    select positive, person, unnest(list_distinct(genres)) as genre
    from positives
    join titles using (title_code)
    where history_length > 0
)

select genre, list(positive) as positives
from tagged
group by genre
order by count(distinct person) desc, genre
limit $most
