-- One row per row of the log: whether it is a dislike, and whether it is a view if it is not.
select
    user_id,
    item_id,
    series,
    viewed_at,
    known_on,
    coalesce({rating} < {least_rating} or list_contains({dislikes}, {action}), false) as is_dislike,
    coalesce({rating} is not null or {watched} >= {least_watched} or list_contains({viewings}, {action}), false)
        or ({watched} is null and {action} is null) as is_view
from {rows}
