-- Grain: one row, about the IDs that {table} has now: how many are viewed, listed and both, how many viewed
-- ones it lacks but has with another case, leading zeros or a ".0", one such pair, and a hash of its IDs.
with listed as (
    select {key} as id from {table} group by id having not arg_max(withdrawn, known_on)
),

ids as (
    select
        id,
        viewed.id is not null as is_viewed,
        listed.id is not null as is_listed,
        if(is_viewed and is_listed, null, regexp_replace(lower(id), '(^|\|)0+|\.0+($|\|)', '\1\2', 'g')) as plain
    from (select distinct {key} as id from views) as viewed
    full join listed using (id)
),

respelt as (
    select [min(id) filter (is_listed), min(id) filter (is_viewed)] as pair
    from ids
    where plain is not null
    group by plain
    having bool_or(is_listed) and bool_or(is_viewed)
)

select
    count(*) filter (is_viewed),
    count(*) filter (is_listed),
    count(*) filter (is_viewed and is_listed),
    (select count(*) from respelt),
    (select min(pair) from respelt),
    bit_xor(hash(id)) filter (is_listed)::text
from ids
