-- Drops each list's titles past the $count that a quota allows. Pins count, but stay.
delete from pool
where not is_pinned and rowid in (
    select rowid
    from pool
    where {meets}
    qualify row_number() over (partition by owner order by is_pinned desc, is_needed desc, rank, series) > $count
)
