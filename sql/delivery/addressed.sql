-- One row per row of `offered` that is for someone who gets a list, with the audience that they are in now.
select offered.*, coalesce(people.audience, defaults.audience, 0) as audience
from (from offered where {users}) as offered
left join members as people using (user_id)
left join members as defaults on defaults.default_of = offered.default_of
where not coalesce(is_forgotten(offered.user_id), false)
