"""The profile track: lists for users who have a text and no views, with a ranker that an LLM teaches."""
