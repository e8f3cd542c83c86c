-- One row per user in the dump in force at the cutoff.
with in_force as (
    from users
    where known_on <= $cutoff
    qualify row_number() over (partition by user_id order by known_on desc, age nulls first) = 1
)

select user_id, age, offers, region
from in_force
where not withdrawn
