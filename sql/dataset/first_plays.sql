-- Dates each item by its first play, and not by that play's first ping.
update viewed_items
set first_viewed_at = make_timestamptz(1000 * first_ms)
from (select viewed_code, min(at_ms) as first_ms from history_rows group by viewed_code) as plays
where plays.viewed_code = viewed_items.viewed_code
