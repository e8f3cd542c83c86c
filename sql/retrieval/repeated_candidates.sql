-- One row per candidate that repeats or is out of order. Rows are stored in key order, so a repeat would
-- follow its twin, and no hash table is needed.
from (select user_code::bigint << 24 | title_code as key, lag(key) over () as before from candidate_rows)
where key <= before
