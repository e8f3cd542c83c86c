-- Marks the $count titles of each list that a quota needs.
update pool set is_needed = true
where rowid in (
    select rowid
    from pool
    where {meets}
    qualify row_number() over (partition by owner order by is_pinned desc, is_needed desc, rank, series) <= $count
)
