-- Grain: the rows of each key on each date that it changed. Of the versions of one date the last counts.
-- `dates` gives each version its date. A withdrawn version has that of the next good one, which holds
-- only what differs from it; so what that one undid leaves no trace.
with last_of_date as (
    select archived.* exclude (version), dates.dated
    from archived
    join (select unnest($versions) as version, unnest($dates::date[]) as dated) as dates using (version)
    qualify archived.version = max(archived.version) over (partition by {key}, dates.dated)
),

states as (
    select {key}, dated, if(bool_or(withdrawn), null, bit_xor(md5_number(row_hash))) as state
    from last_of_date
    group by {key}, dated
),

changed as (
    from states qualify state is distinct from lag(state) over (partition by {key} order by dated)
)

from last_of_date semi join changed using ({key}, dated)
