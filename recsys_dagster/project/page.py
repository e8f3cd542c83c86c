"""The sections on the home page: what its rows say, and an editor's hand."""

import re
from datetime import date
from typing import Literal, Self

from pydantic import Field, model_validator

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
    """The route `factorisation` or `starts` found it."""
    again: str = "You viewed this before"
    """With `[ranking] repeats`: it is one of their own titles."""
    close_to_history: str = "Close to what you viewed"
    """An experiment's `cosine` arm placed it."""
    profile: str = "{shared}"
    """With LLM labels. `{shared}` says in English how close it is to the user's profile."""
    pinned: str = "Featured"
    """A pin placed it."""
    for_you: str = "Recommended for you"
    """There is nothing more to say."""

    @model_validator(mode="after")
    def _known_placeholders(self) -> Self:
        for key, field in type(self).model_fields.items():
            refuse_strange_placeholders(key, getattr(self, key), field.default)
        return self


HEADINGS = {
    "for_you": "For you",
    "because_you_viewed": "Because you viewed {viewed}",
    "genre": "{genre}",
    "popular": "Popular now",
    "new": "New",
    "leaving_soon": "Leaving soon",
    "next_episode": "Continue watching",
    "again": "Watch again",
}
REPEATED_KINDS = ("because_you_viewed", "genre")
OF_VIEWED_KINDS = ("next_episode", "again")


class Shelf(Section):
    """A row of the home page. Where two want a title, the earlier in this file gets it."""

    name: str = Field(min_length=1)
    """Names it in the table `shelves`, and for pins and quotas."""
    kind: Literal[
        "for_you", "because_you_viewed", "genre", "popular", "new", "leaving_soon", "next_episode", "again"
    ]
    """What it holds."""
    heading: str | None = None
    """Its words. For `because_you_viewed` they may hold `{viewed}`, and for `genre` `{genre}`."""
    where: str | None = Field(default=None, min_length=1)
    """A SQL condition on the catalogue's own columns, such as `media_type = 'movie'`."""
    size: int = Field(default=10, ge=1, le=100)
    """Titles on it."""
    min_size: int | None = Field(default=None, ge=1)
    """With fewer it is left out. By default 3, and for `next_episode` 1."""
    count: int = Field(default=1, ge=1, le=10)
    """Of `because_you_viewed` and `genre`: how many such shelves."""
    days: int | None = Field(default=None, ge=1, le=3660)
    """Of `new` and `leaving_soon`: how many days back or ahead they look. By default, two horizons."""

    @model_validator(mode="after")
    def _suits_its_kind(self) -> Self:
        refuse_strange_placeholders(f"the heading of {self.name!r}", self.heading or "", HEADINGS[self.kind])
        if self.count > 1 and self.kind not in REPEATED_KINDS:
            raise ValueError(f"{self.name!r} has a count, which is only for {' and '.join(REPEATED_KINDS)}")
        if self.days and self.kind not in ("new", "leaving_soon"):
            raise ValueError(f"{self.name!r} has days, which is only for new and leaving_soon")
        if self.fewest > self.size:
            raise ValueError(f"{self.name!r} has a min_size above its size")
        return self

    @property
    def fewest(self) -> int:
        return self.min_size or (1 if self.kind == "next_episode" else min(3, self.size))


class Dated(Section):
    """What pins and quotas share."""

    shelf: str | None = None
    """The name of its shelf. By default it is for the main list."""
    start: date | None = Field(default=None, alias="from")
    """The first date on which it holds."""
    until: date | None = None
    """The last."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.start and self.until and self.until < self.start:
            raise ValueError(f"until ({self.until}) is before from ({self.start})")
        return self

    def holds_on(self, day: date) -> bool:
        return (self.start or day) <= day <= (self.until or day)


class Pin(Dated):
    """A title for everyone who may play it and has not seen it. It takes effect when lists are published."""

    item: str = Field(min_length=1)
    """The ID of an item or a series."""
    rank: int | None = Field(default=None, ge=1)
    """Its place. By default, wherever it ranks, and at worst the last."""


class Quota(Dated):
    """How many titles of one sort a list holds. It takes effect when lists are published."""

    where: str = Field(min_length=1)
    """A SQL condition on the catalogue's own columns, such as `is_original`."""
    at_least: int | None = Field(default=None, ge=1)
    """The fewest, if the user may get so many."""
    at_most: int | None = Field(default=None, ge=0)
    """The most."""

    @model_validator(mode="after")
    def _bounded(self) -> Self:
        if self.at_least is None and self.at_most is None:
            raise ValueError("set at_least, at_most or both")
        if self.at_most is not None and (self.at_least or 0) > self.at_most:
            raise ValueError("at_least is more than at_most")
        return self
