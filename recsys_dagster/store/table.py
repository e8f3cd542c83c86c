"""A published DuckDB file: what it says of itself, and attaching it for reading."""

import json
from datetime import date
from typing import Annotated, Any

import duckdb
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from recsys_dagster.digests import digest
from recsys_dagster.errors import UserError
from recsys_dagster.store.connection import Connection, identifier, literal
from recsys_dagster.store.home import SOURCES, Store
from recsys_dagster.store.upgrades import upgraded_views

Figures = Annotated[
    dict[str, Any],
    AfterValidator(lambda figures: {name: value for name, value in figures.items() if value is not None}),
]


class Table(BaseModel):
    """An asset's file, which holds a table of the asset's name and perhaps side tables.

    An asset returns one, and its dependants receive it. A subclass adds what they need to know.
    """

    # Extra fields are a subclass's, which survive being read as a plain Table.
    model_config = ConfigDict(extra="allow", ser_json_inf_nan="constants")

    notes: list[str] = []
    """Sentences for the person who ran it, in the summary, the UI and the report. They never name a user."""
    figures: Figures = {}
    """Numbers that the UI plots across cutoffs."""
    problems: dict[str, str | None] = {}
    """Each check's complaint, or None if it passed."""
    links: dict[str, str] = {}
    private: list[str] = []
    """Columns about a person, which the preview leaves out."""
    rows: int = -1
    """Counted when it is stored, unless the asset knows a quicker way."""
    is_final: bool = True
    """False if building it again from the same inputs may add to it."""
    lineage: dict[str, str] = {}
    """The version of every source, table, setting and part of the code that went into it, directly or not."""

    # The store fills in the rest.
    name: str = ""
    fingerprint: str = ""
    tables: list[str] = []
    columns: dict[str, str] = {}
    preview: list[dict[str, str | None]] = []

    @property
    def is_of_first_release(self) -> bool:
        """Its lineage then has one version for all the code, and one for each section of settings."""
        return "the installed version" in self.lineage

    def read_as[Kind: Table](self, kind: type[Kind]) -> Kind:
        return self if isinstance(self, kind) else kind.model_validate(dict(self))

    @property
    def inheritance(self) -> dict[str, str]:
        """The lineage that a table built from this one inherits."""
        return {**self.lineage, self.name: self.fingerprint}


class SourceTable(Table):
    """A source has one file for all cutoffs."""

    days: dict[date, str] = {}
    """A digest of the rows that became known on each date."""
    through: date | None = Field(default=None, exclude=True)
    """The last date whose rows can be seen, as it is attached."""

    def digest_through(self, day: date) -> str:
        """Return a hash of the rows up to `day`. Later rows do not change it."""
        return digest({known.isoformat(): rows for known, rows in self.days.items() if known <= day})

    @property
    def inheritance(self) -> dict[str, str]:
        return {f"{self.name} through {self.through}": self.digest_through(self.through or date.max)}


def attach(db: Connection, store: Store, asset: str, cutoff: date | None = None) -> Table:
    """Make an asset's tables readable by name. A source shows only the rows known by `cutoff`."""
    path, catalog = store.path(asset, cutoff), identifier(f"{asset}_file")
    at = "" if asset in SOURCES else f" for {cutoff}"
    remedy = f"Build it with `recsys run --cutoff {cutoff or 'DATE'}`."
    if not path.exists():
        raise UserError(f"{asset} is not built{at}. {remedy}")
    try:
        db.execute(f"attach {literal(path)} as {catalog} (read_only)")
        table, is_format_1 = _description(db, catalog, asset)
    except duckdb.Error as error:
        raise UserError(f"{asset} cannot be read{at}. {remedy} {error}") from None
    views = {name: f"from {catalog}.{identifier(name)}" for name in table.tables}
    if isinstance(table, SourceTable) and cutoff:
        table.through = cutoff
        views[asset] += f" where known_on <= date {literal(cutoff)}"
    for name, rows in (upgraded_views(views) if is_format_1 else views).items():
        db.execute(f"create or replace temp view {identifier(name)} as {rows}")
    return table


def peek(db: Connection, store: Store, asset: str, cutoff: date | None = None) -> Table | None:
    """Return what a file says of itself, or None if it is absent or damaged."""
    try:
        db.execute(f"attach {literal(store.path(asset, cutoff))} as peeked (read_only)")
        return _description(db, "peeked", asset)[0]
    except duckdb.Error:
        return None
    finally:
        db.execute("detach database if exists peeked")


def _description(db: Connection, catalog: str, asset: str) -> tuple[Table, bool]:
    """Also return whether the file is of the first release, which kept most fields under `facts`."""
    about = json.loads(db.execute(f"from {catalog}._about").fetchall()[0][0])
    facts = about.pop("facts", {})
    kind = SourceTable if asset in SOURCES else Table
    return kind.model_validate({**about, **facts, "name": asset}), bool(facts)
