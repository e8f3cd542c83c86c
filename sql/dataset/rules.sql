-- The rules themselves: the first that bars an item for a period, and those about a person.
create or replace temp macro barring_rule(withdrawn, excluded_by, available_from, available_until) as case
    when withdrawn then 'withdrawn'
    when excluded_by is not null then excluded_by
    when available_from > timestamptz {instant} then 'not yet available'
    when available_until <= timestamptz {until} then 'expired'
end;

create or replace temp macro may_play(age, offers, min_age, offer) as coalesce(age, 0) >= min_age and {offered}
