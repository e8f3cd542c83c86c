"""Outcomes and metrics: how good a cutoff's lists turned out to be."""
