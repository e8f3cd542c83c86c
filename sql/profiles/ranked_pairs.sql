-- One row per reader and candidate, with the reason for its place.
select
    scored.* exclude (reader_code) replace (score::double as score),
    case
        when profile is null then 'Suits the average reader'
        when rank < cosine_rank then format('Close to your profile (no. {}), and raised by the ranker', cosine_rank)
        else format('Close to your profile (no. {})', cosine_rank)
    end as reason
from scored
join readers using (reader_code)
order by reader_code, rank
