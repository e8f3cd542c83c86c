-- One row per row of the log, with the length of its item in the catalogue of that date.
select views.*, nullif(greatest(longest, 0), 0) as length
from views
asof left join (select item_id, known_on, max(duration) as longest from catalog group by item_id, known_on)
    using (item_id, known_on)
