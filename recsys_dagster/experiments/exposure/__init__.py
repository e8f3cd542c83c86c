"""Estimates corrected for the position at which titles were shown."""
