-- Grain: one row per view, with the time watched as a share of the duration that the catalogue gave on that date.
with durations as (
    select item_id, known_on, max(duration) filter (duration > 0) as duration from catalog group by all
)

select views.* exclude (watched_per_duration) replace (watched / (watched_per_duration * duration) as watched)
from views
asof left join durations on durations.item_id = views.item_id and durations.known_on <= views.known_on
