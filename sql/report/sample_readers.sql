-- One row per sample profile. Held-out users come first: the ranker has seen the others' labels.
select user_id, profile from readers where profile is not null order by split = 'test' desc, md5(user_id) limit $people
