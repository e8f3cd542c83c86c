-- One row per title that no reason or heading may name.
from blocked_series
union
select series from item_rules group by series having bool_and(excluded_by is not null and rule is not null)
