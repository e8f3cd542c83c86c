-- One row per audited label. Its weight is the number of labels in its stratum that it stands for.
select label, verdict, count(*) over same / count(verdict) over same as weight
from stratified
window same as (partition by stratum)
qualify verdict is not null
order by pair
