"""The sections on labels and the LLM."""

from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from recsys_dagster.project.section import Section


class Labels(Section):
    source: Literal["views", "llm"] = "views"
    """What teaches the ranker: later views, or an LLM that reads profiles."""
    candidates: int = Field(default=50, ge=2, le=1000)
    """With `llm`: how many of a user's nearest items are labelled and ranked. Never under `list_size`."""
    max_users: int = Field(default=1000, ge=1)
    """With `llm`: the most users to label, chosen by a hash of the ID. All users get a list."""
    interactions: bool = False
    """With `llm`: give the ranker `e_u * e_i` and `abs(e_u - e_i)` too."""


class Llm(Section):
    """Without `base_url`, a local model does the work and no text leaves the machine."""

    base_url: str | None = None
    """An OpenAI-compatible endpoint, such as `http://localhost:8080/v1`. Its key is `OPENAI_API_KEY`."""
    model: str | None = None
    """The model to ask at `base_url`."""
    local_model: str = "google/flan-t5-base"
    """The name or folder of the encoder-decoder model that is used without `base_url`."""
    rubrics: str | None = None
    """A folder whose `interest.toml`, `relevance.toml` or `enrichment.toml` replaces the built-in one."""
    max_requests: int = Field(default=10_000, ge=0)
    """The most requests that one asset sends to the endpoint in one run, retries included."""
    concurrency: int = Field(default=8, ge=1, le=256)
    """The most requests in flight."""
    timeout_seconds: float = Field(default=60, gt=0)
    """How long a request waits for the endpoint."""
    retries: int = Field(default=3, ge=0, le=10)
    """How often a request is sent again after a rate limit, a server error or a time-out."""
    max_reply_tokens: int = Field(default=1024, ge=1)
    """The longest reply, reasoning included. Raising it asks again where a reply was truncated."""
    max_failed_share: float = Field(default=0.2, ge=0, le=1)
    """The share of requests that may end with no answer. Beyond it, asking stops and the check fails."""
    enrich: bool = False
    """Generate a description, tags, themes and mood for thin, new and little-watched items."""
    max_enriched: int = Field(default=200, ge=1)
    """The most items that are enriched at a cutoff."""
    judge_sample: int = Field(default=0, ge=0)
    """With a viewing log: for how many users the LLM judges a sample of candidates."""

    @field_validator("base_url")
    @classmethod
    def _web_address(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("it must be an address such as 'http://localhost:8080/v1'")
        return url

    @model_validator(mode="after")
    def _whole_endpoint(self) -> Self:
        if bool(self.base_url) != bool(self.model):
            raise ValueError(
                "base_url and model go together: text is sent only to an address that you name. "
                "To change the model that runs on this machine, set local_model"
            )
        return self
