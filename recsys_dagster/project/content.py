"""The section on cards and embeddings."""

from recsys_dagster.project.section import Section


class Embedding(Section):
    model: str = "sentence-transformers/all-MiniLM-L6-v2"
    """A sentence-transformers model's name, or its folder. The default reads English only."""
    revision: str | None = None
    """A commit, tag or branch of the model. By default, the one that this machine first downloaded."""
    template: str | None = None
    """A file that lays out each card, in lines such as `plot: {overview}`. By default, a line a column."""
