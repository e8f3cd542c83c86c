-- Adds one row per user of the arm $arm and title of their list in the file, less those seen or barred.
-- The file may name an item or its series.
insert into arm_lists
with names as (
    select item_id, series from item_rules
    union
    select series, series from item_rules where series not in (select item_id from item_rules)
),

named as (
    select user_code, user_id, series, min(rank) as file_rank
    from outside_lists
    join assigned using (user_id)
    join names using (item_id)
    where arm = $arm
    group by all
),

allowed as (
    select named.*
    from named
    left join members using (user_id)
    semi join playable on playable.series = named.series and playable.audience = coalesce(members.audience, 0)
    anti join barred_titles using (user_id, series)
)

select
    user_id,
    $arm,
    series,
    row_number() over (partition by user_id order by file_rank),
    1 / file_rank,
    -- Viewers may read a reason, so it must not tell them that they are in a test.
    'for_you',
    $plain
from allowed
