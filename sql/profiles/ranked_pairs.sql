-- One row per reader and candidate, with the reason for its place.
select
    scored.* exclude (user_code) replace (score::double as score),
    case
        when profile is null then 'Suits the average reader'
        when rank < cosine_rank then format('Close to your profile (no. {}), and raised by the ranker', cosine_rank)
        else format('Close to your profile (no. {})', cosine_rank)
    end as reason
from scored
join readers using (user_code)
order by user_code, rank
