"""Write an asset's file under a temporary name, validate it, and publish it."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import date
from typing import Any

import pyarrow as pa

from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.store.checks import Check, RejectedError
from recsys_dagster.store.connection import Connection, identifier, literal
from recsys_dagster.store.files import atomically, remove_partials
from recsys_dagster.store.home import Store
from recsys_dagster.store.table import About, Table


@dataclass
class Build:
    """One asset at one cutoff, while it is written.

    In `db` the inputs can be read by name, and `create table` writes to the new file.
    """

    asset: str
    cutoff: date
    project: Project
    store: Store
    db: Connection
    about: About
    inputs: dict[str, Table] = field(default_factory=dict)

    def create(self, name: str, sql_file: str, **parameters: object) -> None:
        """Store the result of `sql/<sql_file>.sql` as a table."""
        self.db.execute(f"create table {identifier(name)} as {query(sql_file)}", parameters)

    def append(self, name: str, rows: pa.Table) -> None:
        """Add rows to a table, which the first call creates."""
        self.db.register("_appended", rows)
        self.db.execute(f"create table if not exists {identifier(name)} as from _appended limit 0")
        self.db.execute(f"insert into {identifier(name)} by name from _appended")
        self.db.unregister("_appended")

    def value(self, sql: str, **parameters: object) -> Any:
        """Return the one value that a query gives."""
        return self.db.execute(sql, parameters).fetchall()[0][0]

    def figures(self, **numbers: float | None) -> None:
        """Record numbers that the UI plots across cutoffs."""
        self.about.figures |= {name: number for name, number in numbers.items() if number is not None}

    def note(self, sentence: str) -> None:
        """Tell the person who ran it, in the summary, the UI and the report. Never name a user."""
        self.about.notes.append(sentence)


@contextmanager
def publishing(build: Build, checks: Sequence[Check] = ()) -> Iterator[None]:
    """Let the block fill a new file, which replaces the asset's only if it passes `checks`.

    The caller holds the asset's lock.
    """
    db, path = build.db, build.store.path(build.asset, build.cutoff)
    remove_partials(path)
    with atomically(path) as temporary:
        # A file that is only kept when whole needs no write-ahead log.
        db.execute(
            f"attach {literal(temporary)} as draft (type duckdb, recovery_mode no_wal_writes); use draft"
        )
        yield
        _validate(build, checks)
        _describe(build)
        db.execute("checkpoint draft; use memory; detach draft")
        build.store.initialise()
    pa.default_memory_pool().release_unused()  # or the next asset's peak would stand on this one's


def _validate(build: Build, checks: Sequence[Check]) -> None:
    problems = build.about.problems = {check.name: check.find(build) for check in checks}
    if any(problems[check.name] for check in checks if check.on_failure == "reject"):
        raise RejectedError(build.asset, problems)


def _describe(build: Build) -> None:
    """Store with the file all that the UI shows, so that reusing it costs no scan."""
    db, table, facts = build.db, f"draft.{identifier(build.asset)}", build.about.facts
    names = db.execute(
        "select table_name from information_schema.tables where table_catalog = 'draft'"
    ).fetchall()
    facts["tables"] = sorted(name for (name,) in names)
    facts["columns"] = {name: kind for name, kind, *_ in db.execute(f"describe {table}").fetchall()}
    if "rows" not in facts:  # a writer may set it, where counting a view is slow
        facts["rows"] = build.value(f"select count(*) from {table}")
    # Dagster's history cannot be edited, so a preview holds nothing that identifies a person.
    shown = [name for name in facts["columns"] if name not in facts.get("private", ()) and name != "user_id"]
    cells = ", ".join(f"left({identifier(name)}::text, 80)" for name in shown) or "null"
    rows = db.execute(f"select {cells} from {table} limit 5").fetchall()
    facts["preview"] = [dict(zip(shown, row, strict=False)) for row in rows]
    db.execute(
        "create table draft._about as select ? as about", [json.dumps(asdict(build.about), default=str)]
    )
