-- One row per item that was to be enriched. The four fields are null unless the reply parsed.
select
    item_id,
    row_hash,
    answer ->> 'description' as description,
    answer ->> 'tags' as tags,
    answer ->> 'themes' as themes,
    answer ->> 'mood' as mood,
    parsed as "generated",
    * exclude (user_id, item_id, row_hash, profile, profile_version, item, priority, answer, settled)
from answers
order by item_id
