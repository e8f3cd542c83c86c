-- One row per audience: users who may play the same items. Audience 0 has no known age or offers,
-- and holds everyone without a profile.
with ratings as (
    select list(distinct min_age) as min_ages from eligible_now
),

rights as (
    select
        user_code,
        list_max(list_filter(min_ages, lambda min_age: min_age between 1 and users_now.age)) as age,
        list_sort(list_distinct(users_now.offers)) as offers
    from users_now
    join listed_users using (user_id)
    cross join ratings
    union all
    select null, null, null
)

select
    (row_number() over (order by age nulls first, offers nulls first) - 1)::integer as audience,
    age,
    offers,
    list(user_code) filter (user_code is not null) as user_codes
from rights
group by age, offers
