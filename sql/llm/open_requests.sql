-- One row per request that has no settled reply. Pairs with the same texts share one.
-- Hash order spreads the requests over users and items, so that the first replies are a fair sample.
-- Those that failed before come last, or a few that always fail would stop every run at its start.
select request_id, user_id, item_id, profile, item
from answers
where not settled
qualify row_number() over (partition by request_id order by user_id, item_id) = 1
order by status != 'not_asked', request_id
