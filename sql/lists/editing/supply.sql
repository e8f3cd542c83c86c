-- One row per audience and wanted title that it may play: first those that fewest caps count, then the most viewed.
select
    audience,
    series,
    item_id,
    row_number() over (partition by audience order by {caps}, viewers desc nulls last, series) as place
from playable
anti join blocked_series using (series)
left join recent_viewers using (series)
where {wanted}
