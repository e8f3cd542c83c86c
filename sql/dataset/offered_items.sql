-- One row per audience and title that it may play: the item under which the title is offered.
select audience, title_code, arg_min(item_code, (offer_rank, item_code)) as item_code
from audiences
join listable_rows on may_play(age, offers, min_age, offer)
group by all
