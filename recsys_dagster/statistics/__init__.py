"""Intervals and ranking metrics, on plain arrays."""
