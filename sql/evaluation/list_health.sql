-- One row per system, on the lists that are given.
-- Sums are of integers or decimals, so that threads cannot change them.
with health_lists as (
    select system, user_code as person, title_code as title from ({lists})
),

-- Without any views, no title is more novel than another.
health_titles as (
    select
        title_code as title,
        series,
        genres,
        case when max(viewers) over () > 0 then log2((select count(*) from listed_users) / (viewers + 1)) end as bits
    from titles
),

listings as (
    select
        system,
        count(*) as places,
        any_value(bits)::decimal(18, 9) as bits,
        row_number() over (partition by system order by count(*) desc) <= $list_size as is_leading
    from health_lists
    join health_titles using (title)
    group by system, title
),

spread as (
    select
        system,
        count(*) / $eligible as coverage,
        max(places) as top_places,
        sum(places) filter (is_leading) / sum(places) as concentration,
        sum(places * bits)::double / sum(places) as novelty
    from listings
    group by system
),

sameness as (
    select system, sum(people)::bigint as users, max(people) / sum(people) as same_list_share
    from (
        select system, count(*) as people
        from (select system, person, bit_xor(hash(title)) as contents from health_lists group by all)
        group by system, contents
    )
    group by system
),

-- A title is a unit vector over genres. The squared length of a list's sum, less each title's own,
-- is the sum of the cosines of all its pairs.
genre_parts as (
    select title, unnest(list_distinct(genres)) as genre, list_unique(genres) as parts from health_titles
),

genre_sums as (
    select
        system,
        person,
        genre,
        sum((1 / sqrt(parts))::decimal(18, 12))::double as total,
        sum((1 / parts)::decimal(18, 12)) as own
    from health_lists
    join genre_parts using (title)
    group by system, person, genre
),

likeness as (
    select system, sum((total * total)::decimal(28, 12)) as squares, round(sum(own)) as titles
    from genre_sums
    group by system, person
    having titles > 1
),

variety as (
    select system, avg((1 - (squares - titles) / (titles * (titles - 1)))::decimal(18, 9)) as diversity
    from likeness
    group by system
),

viewed as (
    select distinct user_code as person, series
    from history_items
    join history_series using (viewed_code)
    where grade > 0 and user_code in (select person from health_lists)
),

tastes as (
    select person, genre, weight::double / sum(weight) over (partition by person) as share
    from (
        select person, genre, sum((1 / parts)::decimal(18, 12)) as weight
        from viewed
        join health_titles using (series)
        join genre_parts using (title)
        group by person, genre
    )
),

overlaps_by_user as (
    select system, sum(least(share, coalesce(listed_share, 0))::decimal(18, 12)) as overlap
    from (select distinct system, person from health_lists)
    join tastes using (person)
    left join (
        select system, person, genre, own::double / sum(own) over (partition by system, person) as listed_share
        from genre_sums
    ) using (system, person, genre)
    group by system, person
),

fit as (
    select system, avg(overlap) as genre_fit from overlaps_by_user group by system
)

select
    system,
    users,
    coverage,
    top_places / users as top_title_share,
    concentration,
    novelty,
    diversity,
    genre_fit,
    same_list_share
from spread
join sameness using (system)
left join variety using (system)
left join fit using (system)
order by system
