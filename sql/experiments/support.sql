-- One row: how much of the lists of the system $system the log showed to the same users.
select
    count(distinct user_code) as users,
    count(position) / count(*) as shown_in_window,
    count(shown_pairs.series) / count(*) as ever_shown
from system_lists
left join shown_pairs using (user_code, title_code)
where system = $system
