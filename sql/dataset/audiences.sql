-- People who may play the same items are one audience. Audience 0 has no known age, offers or region.
-- `members` has one row per person, `audiences` one per audience.
create or replace temp table members as
with ratings as (
    select list(distinct min_age) as min_ages from ({ratings})
),
bracketed as (
    select people.* replace (
        list_max(list_filter(min_ages, lambda min_age: min_age between 1 and age)) as age,
        list_sort(list_distinct(offers)) as offers,
        coalesce(region, '') as region
    )
    from ({people} union all by name select null::text as user_id) as people
    cross join ratings
)
select *, (dense_rank() over (order by age nulls first, offers nulls first, region) - 1)::integer as audience
from bracketed;

create or replace temp table audiences as
select distinct audience, age, offers, region from members order by audience;

-- One row per audience and title that it may play, with the item under which the title is listed.
create or replace temp view playable as
select audience, series, arg_min(item_id, (coalesce(episode, []), offer_rank, item_id)) as item_id
from audiences
join item_terms using (region)
where rule is null and may_play(age, offers, min_age, offer)
group by all
