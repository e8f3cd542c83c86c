-- Defines `pool`, one row per list and title that it may hold, best first, and `owners`, one row per list.
create or replace temp table pool as
select
    * replace (row_number() over own as rank),
    concat_ws(':', {slot}, default_of, '', user_id) as owner,
    row_number() over own <= {size} as was_listed,
    false as is_pinned,
    null::integer as pinned_rank,
    false as is_needed
from ({rows})
window own as (partition by user_id, default_of, {slot} order by rank, series);

create or replace temp table owners as
select distinct concat_ws(':', {slot}, default_of, '', user_id) as owner, user_id, default_of, {shared}
from ({lists})
