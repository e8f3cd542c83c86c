"""The sections that map users' columns to roles."""

from pydantic import Field

from recsys_dagster.project.section import Columns, Section


class Source(Section):
    path: str
    """A file or glob, relative to the project file."""


class Views(Source):
    user: str
    item: Columns
    time: str | None = None
    last_time: str | None = None
    device: str | None = None


class Items(Source):
    key: Columns
    title: str | None = None
    card: Columns = ()
    snapshot: str | None = None
    genre: str | None = None
    people: Columns = ()
    released: str | None = None
    duration: str | None = None
    vectors: Columns = ()
    available_from: str | None = None
    available_until: str | None = None
    exclude_if: Columns = ()
    min_age: str | None = None
    offer: str | None = None
    offer_order: Columns = ()
    series: str | None = None


class Users(Section):
    path: str | None = None
    key: str | None = None
    snapshot: str | None = None
    age: str | None = None
    offers: str | None = None
    profile: Columns = ()
    generate: int | None = Field(default=None, ge=1)


class Impressions(Source):
    user: str
    item: Columns
    time: str
    position: str | None = None
    surface: str | None = None
    device: str | None = None
