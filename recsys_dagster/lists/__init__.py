"""Ranked candidates to finished lists: re-ranking, reasons and the rule check."""
