"""The sections on the home page: what its rows say, and an editor's hand."""

import re
from typing import Self

from pydantic import model_validator

from recsys_dagster.project.section import Section

PLACEHOLDER = re.compile(r"\{\w*\}")


def refuse_strange_placeholders(key: str, text: str, default: str) -> None:
    known = PLACEHOLDER.findall(default)
    for found in PLACEHOLDER.findall(text):
        if found not in known:
            raise ValueError(
                f"{key} cannot hold {found}, {'only ' + ' and '.join(known) if known else 'nor any name'}"
            )


class Reasons(Section):
    """The sentence for each `reason_kind`. `{viewed}` is a title that the user viewed, `{shared}` what it shares."""

    popular: str = "Popular now"
    """It is viewed much."""
    new: str = "New"
    """It has just arrived."""
    because_you_viewed: str = "Because you viewed {viewed}"
    """The same people view both."""
    viewed_next: str = "Often viewed after {viewed}"
    """People go on from that title to this one."""
    similar: str = "Similar to {viewed}"
    """Their cards or vectors are alike."""
    shared_person: str = "With {shared}, like {viewed}"
    """They share a person."""
    shared_genre: str = "{shared}, like {viewed}"
    """They share a genre."""
    taste: str = "Viewed by people with your taste"
    """The route `factorisation` found it."""
    close_to_history: str = "Close to what you viewed"
    """An experiment's `cosine` arm placed it."""
    profile: str = "{shared}"
    """With LLM labels. `{shared}` says in English how close it is to the user's profile."""
    for_you: str = "Recommended for you"
    """There is nothing more to say."""

    @model_validator(mode="after")
    def _known_placeholders(self) -> Self:
        for key, field in type(self).model_fields.items():
            refuse_strange_placeholders(key, getattr(self, key), field.default)
        return self
