-- One row per view that followed a first impression in the window, with its rank in $system's list, or 0.
select user_code, position, coalesce(rank, 0) as rank
from shown_pairs
left join (from system_lists where system = $system) using (user_code, title_code)
where viewed
order by user_code, series
