"""A published DuckDB file, attached for reading."""

import hashlib
import json
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import duckdb

from recsys_dagster.errors import UserError
from recsys_dagster.project import Project
from recsys_dagster.store.connection import Connection, identifier, literal
from recsys_dagster.store.home import SOURCES, Store
from recsys_dagster.store.upgrades import ADDED_COLUMNS, ADDED_TABLES

CODE = "the installed version"  # its key in a lineage


def digest(value: object) -> str:
    """Return a short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:20]


def settings_lineage(project: Project, keys: set[str] | None = None) -> dict[str, str]:
    """Return the version of these top-level settings, or of all, as a lineage holds them."""
    values = project.model_dump(include=keys, mode="json")
    return {f"setting {key}": digest(value) for key, value in values.items()}


@dataclass
class About:
    """What a file says of itself, in its `_about` table."""

    fingerprint: str
    lineage: dict[str, str] = field(default_factory=dict)
    """The digest of every table and setting that went into it, directly or not."""
    figures: dict[str, float] = field(default_factory=dict)
    """Numbers that the UI plots across cutoffs."""
    facts: dict[str, Any] = field(default_factory=dict)
    """Anything else that later steps need."""
    notes: list[str] = field(default_factory=list)
    """Sentences for the person who ran it."""
    problems: dict[str, str | None] = field(default_factory=dict)
    """Each check's complaint, or None if it passed."""


@dataclass(frozen=True)
class Table:
    """An asset's file. It holds a table of the asset's name, and may hold side tables."""

    name: str
    about: About
    through: date | None = None
    """For a source, the last date whose rows can be seen."""

    def digest_through(self, day: date) -> str:
        """Return a hash of a source's rows up to `day`. Later rows do not change it."""
        return digest(
            {key: value for key, value in self.about.facts["days"].items() if key <= day.isoformat()}
        )

    @property
    def lineage(self) -> dict[str, str]:
        """The digests that a table built from this one inherits."""
        if self.through:
            return {f"{self.name} through {self.through}": self.digest_through(self.through)}
        return {**self.about.lineage, self.name: self.about.fingerprint}


def attach(db: Connection, store: Store, asset: str, cutoff: date | None = None) -> Table:
    """Make an asset's tables readable by name. A source shows only the rows known by `cutoff`."""
    path, catalog = store.path(asset, cutoff), identifier(f"{asset}_file")
    at = "" if asset in SOURCES else f" for {cutoff}"
    remedy = f"Build it with `recsys run --cutoff {cutoff or 'DATE'}`."
    if not path.exists():
        raise UserError(f"{asset} is not built{at}. {remedy}")
    try:
        db.execute(f"attach {literal(path)} as {catalog} (read_only)")
        about = About(**json.loads(db.execute(f"from {catalog}._about").fetchall()[0][0]))
    except duckdb.IOException as error:
        raise UserError(f"{asset} cannot be read{at}. {remedy} {error}") from None
    through = cutoff if asset in SOURCES else None
    for name in about.facts["tables"]:
        known = f"where known_on <= date {literal(through)}" if through and name == asset else ""
        added = (
            f"union all by name (select {ADDED_COLUMNS[name]} where false)" if name in ADDED_COLUMNS else ""
        )
        db.execute(
            f"create or replace temp view {identifier(name)} as from {catalog}.{identifier(name)} {known} {added}"
        )
    for name, rows in ADDED_TABLES.get(asset, {}).items():
        if name not in about.facts["tables"]:
            db.execute(f"create or replace temp view {name} as {rows}")
    return Table(asset, about, through)


def read_about(db: Connection, store: Store, asset: str, cutoff: date | None = None) -> About | None:
    """Return what a file says of itself, or None if it is absent or damaged."""
    try:
        db.execute(f"attach {literal(store.path(asset, cutoff))} as peeked (read_only)")
        return About(**json.loads(db.execute("from peeked._about").fetchall()[0][0]))
    except (duckdb.IOException, duckdb.CatalogException):
        return None
    finally:
        db.execute("detach database if exists peeked")
