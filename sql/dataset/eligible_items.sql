-- Stores one row per item, eligible or not; per audience and title that it may play; and per user with a profile.
create table eligible_items as
select item_id, series, title, genres, offer, offer_rank, min_age from item_rules where rule is null order by item_id;

create table ineligible_items as select item_id, series, rule from item_rules where rule is not null order by item_id;

create table eligible_titles as from playable order by all;

create table audience_members as select user_id, audience from members where user_id is not null order by user_id
