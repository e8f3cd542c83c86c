-- One row per device, numbered from 1 in order of first use, so that no later view changes a number.
select device, row_number() over (order by min(viewed_at), device) as device_code
from views
where device is not null
group by device
qualify device_code <= 32
