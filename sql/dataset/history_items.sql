-- One row per user and item that they viewed or disliked, from a `history_rows` that has a row for each date.
select
    user_code,
    viewed_code,
    if(max(history_rows.last_word) % 2 = 1, -1, max(history_rows.grade)) as grade,
    count(*) filter (history_rows.grade > 0) as days_viewed,
    min(at_ms) as first_ms,
    max(at_ms) filter (history_rows.grade > 0) as last_ms,
    max(history_rows.last_word) as last_word
from history_rows
where history_rows.last_word > 0
group by user_code, viewed_code
