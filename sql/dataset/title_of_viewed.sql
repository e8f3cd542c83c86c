-- One row per item of the log, in order of its code: its title's code, or -1 if the title is not yet known.
select coalesce(title_code, -1) as title_code
from viewed_series
left join title_rows using (series)
order by viewed_code
