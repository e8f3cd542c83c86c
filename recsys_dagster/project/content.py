"""The section on cards and embeddings."""

from recsys_dagster.project.section import Section


class Embedding(Section):
    model: str = "sentence-transformers/all-MiniLM-L6-v2"
    """A sentence-transformers model's name, or its folder."""
