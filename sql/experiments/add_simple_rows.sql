-- Adds one row per user of the arm $arm and title of their simple order, below any that they have already.
insert into arm_lists
with taken as (
    select user_id, max(rank) as ranks from arm_lists where arm = $arm group by user_id
)

select
    user_id,
    $arm,
    series,
    coalesce(ranks, 0) + row_number() over (partition by user_id order by simple_rows.rank),
    simple_rows.score,
    -- A cosine is never below -1: such a score marks a title that the cosine order placed by popularity.
    case
        when $by_cosine and simple_rows.score >= -1 then 'close_to_history'
        when viewers > 0 then 'popular'
        else 'for_you'
    end as kind,
    map($kinds::text[], $sentences::text[])[kind]
from simple_rows
join assigned using (user_code)
join titles using (title_code)
anti join arm_lists using (user_id, series)
left join taken using (user_id)
