-- One row: how many listed rows repeat a series of the same list.
with listed as (
    select user_id, audience, coalesce(series, item_id) as series, count(*) as copies
    from checked_lists
    left join checked_items using (item_id)
    group by all
)

select coalesce(sum(copies - 1), 0)::bigint as series_twice
from listed
