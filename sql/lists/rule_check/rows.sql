-- Defines one row per listed item, and the same with what is known of the person or audience that gets it.
create or replace temp view checked_lists as
select user_id, null as audience, item_id, {kind} as kind from {lists}
union all
select null, audience, item_id, '' from {default_lists};

create or replace temp view checked_rows as
select item_id, age, offers, region, {kind} = 'next_episode' as continues from {lists} left join checked_users using (user_id)
union all
select item_id, age, offers, region, false from {default_lists}
