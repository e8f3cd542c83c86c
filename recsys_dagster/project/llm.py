"""The sections on labels and the LLM."""

from typing import Literal

from recsys_dagster.project.section import Section


class Labels(Section):
    source: Literal["views", "llm"] = "views"
    """What teaches the ranker: later views, or an LLM that reads profiles."""


class Llm(Section):
    base_url: str | None = None
    model: str | None = None
