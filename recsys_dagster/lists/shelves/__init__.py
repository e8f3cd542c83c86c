"""The home page: each user's shelves, and the rules that are applied to them again."""
