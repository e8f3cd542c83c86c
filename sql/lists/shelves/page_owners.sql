-- One row per page: its user or audience, and the audience that it is in now.
select shelf_owners.*, coalesce(people.audience, defaults.audience, 0) as audience
from shelf_owners
left join members as people using (user_id)
left join members as defaults on defaults.default_of = shelf_owners.default_of
where {wanted}
