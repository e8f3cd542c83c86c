-- One row per system: the share of the places in its sampled lists that hold a title which the user has viewed.
with viewed as (
    select distinct user_code, title_code, true as is_repeat
    from history_items
    semi join sampled_users using (user_code)
    join history_series using (viewed_code)
    join titles using (series)
)

select system, count(is_repeat) / count(*), count(distinct user_code)
from ({lists})
left join viewed using (user_code, title_code)
group by system
order by system
