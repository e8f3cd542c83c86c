-- One row per title that is called $name or, if none is, has it in its name. No rows if $name is an ID.
with alike as (
    select series, bool_or(lower(title) = lower($name)) as is_exact
    from item_rules
    where contains(lower(title), lower($name))
        and not exists (from item_rules where $name in (item_id, series))
    group by series
)

select series from alike qualify is_exact = bool_or(is_exact) over ()
