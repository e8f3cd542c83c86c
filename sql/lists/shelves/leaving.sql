-- One row per audience and title whose item for it ends by $until, in codes.
select audience, title_code
from playable
join audiences using (audience)
join item_terms using (item_id, region)
join listable_rows using (item_id)
where available_until <= $until
