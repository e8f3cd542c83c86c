-- One row per user with an impression by the cutoff: the surface and device that they were shown most on.
with counts as (
    select user_id, surface, device, count(*) as times
    from impressions
    where known_on <= $cutoff
    group by grouping sets ((user_id, surface), (user_id, device))
)

select
    user_code,
    md5_number_lower(arg_min(surface, (-times, surface))) % 65536 as surface,
    md5_number_lower(arg_min(device, (-times, device))) % 65536 as device
from counts
join listed_users using (user_id)
group by user_code
