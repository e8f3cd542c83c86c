-- One row per title viewed after $since.
select coalesce(graded_views.series, item_rules.series, item_id) as series, count(distinct user_id) as viewers
from graded_views
left join item_rules using (item_id)
where graded_views.known_on > $since and grade > 0
group by all
