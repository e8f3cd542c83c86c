"""Which column plays which role in each source."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from recsys_dagster.project import Project
from recsys_dagster.project.experiment import EVENT_FIGURES, Events
from recsys_dagster.project.sources import Impressions, Items, Rights, Source, Users, Views
from recsys_dagster.sources.conversion import SQL_TYPES, Kind
from recsys_dagster.sources.marks import IN_LIMITS, IN_NAMES, IN_OFFERS, IN_TEXT, MARKS, NULLS
from recsys_dagster.store import identifier

MARKS_OF_KIND: dict[Kind, tuple[str, ...]] = {
    "label": IN_TEXT,
    "text": IN_TEXT,
    "verbatim": IN_TEXT,
    "list": IN_NAMES,
    "names": IN_NAMES,
    "flag": IN_LIMITS,
    "bound": IN_LIMITS,
    "regions": NULLS,
}


@dataclass(frozen=True)
class Role:
    name: str
    """The column of the loaded table."""
    key: str
    """The key of the project file that sets it."""
    kind: Kind
    source: str | tuple[str, ...] | None
    """The user's column. A tuple gives a list of values, or one joined ID if the role is required."""
    need: Literal["required", "rule", "optional"] = "optional"
    """A row that lacks a `required` value is set aside. A `rule` decides who may get what."""
    own_marks: tuple[str, ...] | None = None

    @property
    def marks(self) -> tuple[str, ...]:
        """What stands for "no value" in this role."""
        return self.own_marks or MARKS_OF_KIND.get(self.kind, MARKS)

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.source,) if isinstance(self.source, str) else self.source or ()

    @property
    def is_list(self) -> bool:
        return isinstance(self.source, tuple) and self.need != "required"

    @property
    def type(self) -> str:
        return SQL_TYPES[self.kind] + "[]" * self.is_list


@dataclass(frozen=True)
class Condition:
    """`where` or `eligible_if`, as SQL over terms: the columns that it names, each read as one kind."""

    sql: str
    terms: list[Role]


@dataclass(frozen=True)
class Mapping:
    """A source asset, as the project file describes it."""

    asset: str
    heading: str
    section: Source
    roles: list[Role]
    condition: Condition | None = None
    """Set while the source is loaded."""
    filters: tuple[tuple[str, str], ...] = ()
    """Where each is set, and its text: conditions that bar no row, but whose truth is kept in `meets`."""
    parsed_filters: tuple[Condition, ...] = ()
    """Set while the source is loaded."""

    @property
    def roles_and_terms(self) -> list[Role]:
        conditions = filter(None, [self.condition, *self.parsed_filters])
        return [*self.roles, *(term for condition in conditions for term in condition.terms)]

    @property
    def rules(self) -> list[Role]:
        return [role for role in self.roles_and_terms if role.need == "rule"]

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for role in self.roles_and_terms for column in role.columns))

    @property
    def rule_columns(self) -> list[str]:
        return list(dict.fromkeys(column for role in self.rules for column in role.columns))

    @property
    def is_about_people(self) -> bool:
        return any(role.name == "user_id" for role in self.roles)

    @property
    def definitions(self) -> list[str]:
        """The roles as the columns of a table."""
        return [f"{identifier(role.name)} {role.type}" for role in self.roles]

    @property
    def time(self) -> str | None:
        """The role that dates the rows of a log. A table of items or users has none."""
        return next((role.name for role in self.roles if role.kind == "time"), None)

    @property
    def is_archived(self) -> bool:
        """Whether the files are overwritten in place, and so lose their past."""
        if isinstance(self.section, Items | Rights | Users):
            return bool(self.section.path) and not self.section.snapshot
        return isinstance(self.section, Views) and bool(self.section.last_time)


def series_part(project: Project) -> int | None:
    """Return which part of the items' key is the series, counting from 0."""
    items = project.items
    return items.key.index(items.series) if items and items.series in items.key else None


def _user_and_item(project: Project, log: Views | Impressions) -> list[Role]:
    roles = [
        Role("user_id", "user", "id", log.user, "required"),
        Role("item_id", "item", "id", log.item, "required"),
    ]
    if project.items and project.items.series:  # otherwise `series` repeats item_id, and takes no space
        part = series_part(project)
        roles.append(Role("series", "item", "id", None if part is None else log.item[part]))
    return roles


def _views(project: Project, views: Views) -> list[Role]:
    feedback = [
        Role("rating", "rating", "measure", views.rating),
        Role("watched", "watched", "measure", views.watched),
        Role("action", "action", "label", views.action),
    ]
    return [
        *_user_and_item(project, views),
        Role(
            "viewed_at",
            "time" if views.time else "last_time",
            "time",
            views.time or views.last_time,
            "required",
        ),
        Role("device", "device", "label", views.device),
        *(role for role in feedback if role.columns),  # a log without them is archived as it always was
    ]


def _impressions(project: Project, shown: Impressions) -> list[Role]:
    return [
        *_user_and_item(project, shown),
        Role("shown_at", "time", "time", shown.time, "required"),
        Role("position", "position", "position", shown.position),
        Role("surface", "surface", "label", shown.surface),
        Role("device", "device", "label", shown.device),
    ]


def _catalog(project: Project, items: Items) -> list[Role]:
    return [
        Role("item_id", "key", "id", items.key, "required"),
        Role("dated", "snapshot", "date", items.snapshot, "required"),
        Role("key", "key", "id", items.key),
        Role("series", "series", "id", items.series, "rule"),
        Role("title", "title", "label", items.title),
        Role("fields", "card", "text", items.card),
        Role("genres", "genre", "list", items.genre),
        Role("people", "people", "names", items.people),
        Role("released", "released", "released", items.released),
        Role("duration", "duration", "number", items.duration),
        Role("vectors", "vectors", "vector", items.vectors),
        Role("available_from", "available_from", "bound", items.available_from, "rule"),
        Role("available_until", "available_until", "bound", items.available_until, "rule"),
        Role("flags", "exclude_if", "flag", items.exclude_if, "rule"),
        Role("min_age", "min_age", "age", items.min_age, "rule"),
        Role("offer", "offer", "label", items.offer, "rule"),
        Role("regions", "region", "regions", items.region, "rule"),
        Role("episode", "episode_order", "order", items.episode_order),
        Role("carried", "carry", "verbatim", items.carry),
    ]


def _rights(project: Project, rights: Rights) -> list[Role]:
    return [
        Role("item_id", "item", "id", rights.item, "required"),
        Role("dated", "snapshot", "date", rights.snapshot, "required"),
        Role("regions", "region", "regions", rights.region, "rule"),
        Role("available_from", "available_from", "bound", rights.available_from, "rule"),
        Role("available_until", "available_until", "bound", rights.available_until, "rule"),
    ]


def _users(project: Project, users: Users) -> list[Role]:
    has_ratings = project.items and project.items.min_age
    return [
        Role("user_id", "key", "id", users.key, "required"),
        Role("dated", "snapshot", "date", users.snapshot, "required"),
        Role("age", "age", "age", users.age, "rule" if has_ratings else "optional"),
        Role("offers", "offers", "list", users.offers, "rule", IN_OFFERS),
        Role("regions", "region", "regions", users.region, "rule", MARKS),
        Role("profile", "profile", "text", users.profile),
    ]


def _events(project: Project, events: Events) -> list[Role]:
    figures = [name for name in EVENT_FIGURES if not events.kind or name == "watch_time"]
    return [
        Role("user_id", "user", "id", events.user, "required"),
        Role("happened_at", "time", "time", events.time, "required"),
        Role("kind", "kind", "label", events.kind, "required"),
        *(Role(name, name, "figure", getattr(events, name), "required") for name in figures),
    ]


# Asset: its section of the project file, and its roles. Views come first, since they date the others.
SOURCES: dict[str, tuple[str, Callable[..., list[Role]]]] = {
    "views": ("views", _views),
    "catalog": ("items", _catalog),
    "rights": ("rights", _rights),
    "users": ("users", _users),
    "impressions": ("impressions", _impressions),
    "events": ("experiment.events", _events),
}


def mappings(project: Project) -> list[Mapping]:
    """Return the sources that the project has."""
    found = []
    for asset, (heading, roles) in SOURCES.items():
        section: Any = project
        for key in heading.split("."):
            section = section and getattr(section, key)
        if section:
            filters = item_filters(project) if asset == "catalog" else ()
            found.append(Mapping(asset, f"[{heading}]", section, roles(project, section), filters=filters))
    return found


def item_filters(project: Project) -> tuple[tuple[str, str], ...]:
    named = {quota.where: "[[quotas]] where" for quota in project.quotas}
    named |= {shelf.where: "[[shelves]] where" for shelf in project.shelves if shelf.where}
    return tuple((key, text) for text, key in sorted(named.items()))
