-- Adds to each short list what it lacks, from the first $width titles of the supply.
insert into pool by name
select
    * exclude (lacking, place),
    $last + place as rank,
    false as was_listed,
    false as is_pinned,
    false as is_needed
from short_lists
join supply using (audience)
anti join pool using (owner, series)
anti join barred_titles using (user_id, series)
where place <= $width and {is_free}
qualify row_number() over (partition by owner order by place) <= lacking
