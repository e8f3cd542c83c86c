"""The pages of `recsys show`: a user, an item, and why an item is not in a list."""
