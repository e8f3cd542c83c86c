"""Outcomes, metrics, experiments and the report."""
