-- Grain: one row: how many IDs are viewed, how many are in the table, and how many are both.
select count(viewed.id), count(listed.id), count(*) filter (viewed.id = listed.id)
from (select distinct {key} as id from views) as viewed
full join (select distinct {key} as id from {table}) as listed on viewed.id = listed.id
