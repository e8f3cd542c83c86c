-- One row: how many listed rows break each rule about an item and its audience.
with listed as (
    -- People of one age, plan and region are alike here, which leaves few rows to judge.
    select
        item_id,
        coalesce(age, 0) as age,
        coalesce(offers, ($offer_order::text[])[1:1]) as offers,
        region,
        continues,
        count(*) as copies
    from checked_rows
    group by all
),
-- Each listed item beside every item of its series, itself included.
siblings as (
    select
        listed.*,
        sibling.item_id = listed.item_id as is_listed,
        sibling.episode,
        coalesce(list_position($offer_order::text[], offer), len($offer_order::text[]) + 1) as offer_place,
        sibling.item_id is not null and terms.item_id is null as outside_region,
        $needs_licence and not exists (
            from checked_licences as licence
            where licence.item_id = sibling.item_id
                and coalesce(list_contains(licence.regions, listed.region), licence.regions is null)
        ) as unlicensed,
        withdrawn,
        flagged,
        outside_window,
        listed.age < needs_age as too_young,
        $has_offers and terms.item_id is not null and not coalesce(list_contains(offers, offer), false) as not_in_plan
    from listed
    left join checked_items as item using (item_id)
    left join checked_items as sibling using (series)
    left join checked_terms as terms
        on terms.item_id = sibling.item_id and terms.region is not distinct from listed.region
),
compared as (
    select
        *,
        not (outside_region or unlicensed or withdrawn or flagged or outside_window or too_young or not_in_plan)
            as could_be_listed,
        any_value(episode) filter (is_listed) over alike as listed_episode,
        any_value(offer_place) filter (is_listed) over alike as listed_place
    from siblings
    window alike as (partition by item_id, age, offers, region, continues)
),
judged as (
    select
        copies,
        bool_and(is_listed is null) as outside_catalogue,
        bool_or(is_listed and withdrawn) as withdrawn,
        bool_or(is_listed and flagged) as flagged,
        bool_or(is_listed and outside_window) as outside_window,
        bool_or(is_listed and outside_region) as region,
        bool_or(is_listed and unlicensed) as rights,
        bool_or(is_listed and too_young) as age,
        bool_or(is_listed and not_in_plan) as offer,
        bool_or(could_be_listed and episode < listed_episode and not continues) as not_first_episode,
        bool_or(could_be_listed and episode is not distinct from listed_episode and offer_place < listed_place)
            as not_first_offer
    from compared
    group by compared.item_id, compared.age, compared.offers, compared.region, continues, copies
)
select coalesce(sum(copies * columns(* exclude (copies))::integer), 0)::bigint as "\0"
from judged
