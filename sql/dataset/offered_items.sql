-- One row per audience and title that it may play, in codes.
select audience, title_code, item_code from playable join listable_rows using (item_id)
