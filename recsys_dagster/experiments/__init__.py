"""A/B tests: from the figures of each user to a verdict."""
