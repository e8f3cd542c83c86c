-- One row: how many listed rows break each rule about an item and its audience.
with listed as (
    -- Users of one age and plan are alike here, which leaves few rows to judge.
    select
        item_id,
        coalesce(age, 0) as age,
        coalesce(offers, ($offer_order::text[])[1:1]) as offers,
        count(*) as copies
    from checked_lists
    left join checked_users using (user_id)
    group by all
),

-- Each listed item beside every item of its series, itself included.
siblings as (
    select
        listed.*,
        sibling.item_id = listed.item_id as is_listed,
        sibling.offer_place < item.offer_place as comes_earlier,
        sibling.withdrawn,
        sibling.flagged,
        sibling.outside_window,
        listed.age < sibling.needs_age as too_young,
        $has_offers and not coalesce(list_contains(listed.offers, sibling.offer), false) as not_in_plan
    from listed
    left join checked_items as item using (item_id)
    left join checked_items as sibling using (series)
),

judged as (
    select
        copies,
        bool_and(is_listed is null) as outside_catalogue,
        bool_or(is_listed and withdrawn) as withdrawn,
        bool_or(is_listed and flagged) as flagged,
        bool_or(is_listed and outside_window) as outside_window,
        bool_or(is_listed and too_young) as age,
        bool_or(is_listed and not_in_plan) as offer,
        bool_or(
            comes_earlier and not (withdrawn or flagged or outside_window or too_young or not_in_plan)
        ) as not_first_offer
    from siblings
    group by siblings.item_id, siblings.age, siblings.offers, copies
)

select coalesce(sum(copies * columns(* exclude (copies))::integer), 0)::bigint as "\0"
from judged
