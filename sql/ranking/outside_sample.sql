-- One row per held-out user and item in a random sample of those that they could get but that were not retrieved.
with outside as (
    select user_id, item_id
    from readers
    left join audience_members using (user_id)
    join eligible_titles on eligible_titles.audience = coalesce(audience_members.audience, 0)
    semi join item_cards using (item_id)
    anti join user_histories using (user_id, series)
    anti join candidates using (user_id, item_id)
    where split = 'test'
)

select user_id, item_id, count(*) over (partition by user_id) as outside
from outside
qualify row_number() over (partition by user_id order by md5(user_id || item_id), item_id) <= $size
order by user_id, item_id
