-- One row per user, item and date, where the log has grades or repeats. A user's rows stand together, newest first.
-- A day's rows are one play, at its furthest point, so that progress pings change nothing.
-- `last_word` orders what the user said: twice the time of the day's last row that is not of grade 0, plus 1 if that
-- is a dislike. So the highest `last_word` of a title is odd just when the title stands disliked. It is 0 for a skip.
with coded as (
    select user_code, viewed_code, known_on, viewed_at, coalesce(device_code, 0) as device_code, watched, grade
    from graded_views
    join listed_users using (user_id)
    join viewed_items using (item_id)
    left join devices using (device)
),

plays as (
    select
        user_code,
        viewed_code,
        min((grade <= 0, -coalesce(watched, 0), epoch_ms(viewed_at) * 256 + device_code))[3] as packed,
        max(grade) as highest,
        max(if(grade = 0, 0, 2 * epoch_us(viewed_at) + (grade < 0)::integer)) as last_word
    from coded
    group by user_code, viewed_code, known_on
)

select
    user_code,
    viewed_code,
    packed >> 8 as at_ms,
    (packed & 255)::utinyint as device_code,
    greatest(highest, 0)::tinyint as grade,
    last_word
from plays
order by user_code, at_ms desc, viewed_code
