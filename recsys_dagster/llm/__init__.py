"""Rubrics, judges, enrichment and the audit of labels."""
