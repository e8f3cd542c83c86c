"""Removing things for good: old derived files, and people who ask to be forgotten."""
