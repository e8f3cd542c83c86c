"""Write the proposed project file, with a comment on each key."""

import os
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import duckdb
import tomlkit

from recsys_dagster.errors import UserError
from recsys_dagster.onboarding.proposal.casting import Cast, cast_tables
from recsys_dagster.onboarding.proposal.names import named
from recsys_dagster.onboarding.proposal.sections import (
    Keys,
    card_columns,
    items_section,
    log_section,
    users_section,
)
from recsys_dagster.onboarding.proposal.settings import embedding_model, is_japanese, pace
from recsys_dagster.onboarding.proposal.survey import survey
from recsys_dagster.project import Project
from recsys_dagster.project.reference import sections
from recsys_dagster.sources.files import file_format, find_files
from recsys_dagster.sources.loading import define_macros
from recsys_dagster.sources.shards import damaged
from recsys_dagster.store import Connection, connect, literal
from recsys_dagster.store.activity import scratch_folder

GENERATED_PROFILES = 100


def write_project_file(paths: Sequence[str], target: Path) -> list[str]:
    """Propose a project for the files, folders or globs, and write it. Return what was guessed."""
    if target.exists() or target.is_symlink():
        raise UserError(f"{target} exists, and is never overwritten. Name another file with --to.")
    found = {file for path in paths for file in find_files(Path.cwd(), path, "init", any_format=True)}
    files = sorted(Path(file).resolve() for file in found if file_format(file))
    if not files:
        raise UserError(
            "None of these files is Parquet, CSV, TSV or JSON Lines. Export a spreadsheet as CSV."
        )
    blank = Project.model_construct(file=target, name="", first_cutoff=date.min)
    with scratch_folder() as scratch, connect(blank) as db:
        define_macros(db)
        try:
            cast = cast_tables(db, survey(db, files, scratch))
            document, reasons = _propose(db, cast, target.resolve().parent)
        except duckdb.InvalidInputException as error:
            raise damaged("the files", error) from None
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("x", encoding="utf-8") as file:
        file.write(_render(document, reasons))
    unread = sorted(file.name for file in found if not file_format(file) and file.suffix != ".toml")
    skipped = [f"Left out, as not Parquet, CSV or JSON Lines: {', '.join(unread[:10])}"] if unread else []
    return [*_summary(document, reasons), *skipped, *_left_out(cast, document)]


def _left_out(cast: Cast, document: dict[str, Keys]) -> list[str]:
    """A rule whose column has an unusual name binds nothing, so say which columns have no role."""
    lines = [f"Left out: {table.pattern(Path.cwd())}" for table in cast.unused]
    for name, source in (("views", cast.views), ("items", cast.items), ("users", cast.users)):
        values = [value if isinstance(value, list) else [value] for value in document.get(name, {}).values()]
        columns = source.table.columns if source else []
        if spare := [column.name for column in columns if not any(column.name in used for used in values)]:
            lines.append(f"Columns without a role in [{name}]: {', '.join(spare)}")
    return lines


def _propose(db: Connection, cast: Cast, folder: Path) -> tuple[dict[str, Keys], dict[str, str]]:
    """Return the keys by section, and the reasons for the guesses by key."""
    texts = card_columns(cast.items) if cast.items else []
    zone = "Asia/Tokyo" if is_japanese(texts) else "UTC"
    db.execute(f"set timezone = {literal(zone)}")
    tables = [source.table for source in (cast.views, cast.items) if source]
    home = Path(os.path.commonpath([shard.file.parent for table in tables for shard in table.shards]))
    top: Keys = {"name": (folder if home.is_relative_to(folder) else home).name or "recsys", "timezone": zone}
    document = {"": top}
    reasons = {
        "timezone": "A guess. Days end in this zone, and times without a zone are read in it.",
        "time_format": "A guess, since the year has two digits. Check the order of day and month.",
    }
    today = datetime.now(UTC).date()
    if cast.views:
        first, horizon, reasons["horizon_days"] = pace(db, cast.views)
        top |= {"first_cutoff": first or today - timedelta(days=365), "horizon_days": horizon}
        reasons["first_cutoff"] = (
            "The date of the first view." if first else "Set it to the log's first date."
        )
        document["views"] = log_section(cast.views, folder, is_views=True)
        if not cast.views.by_name:
            reasons["user"] = "The names do not say which column is the user and which the item. Check both."
        elif not named([cast.views.user], "user") + named([cast.views.user], "login"):
            reasons["user"] = "A guess. It must name a person, and not an order or a visit."
    if cast.items:
        document["items"] = items_section(db, cast.items, folder)
    if cast.users:
        document["users"] = users_section(cast.users, folder, with_profile=not cast.views)
    if cast.impressions:
        document["impressions"] = log_section(cast.impressions, folder, is_views=False)
    if cast.items and not cast.views:
        dates = [
            one.earliest
            for one in cast.items.table.columns
            if one.name == document["items"]["available_from"]
        ]
        top["first_cutoff"] = min(filter(None, [*dates, today - timedelta(days=2)]))
        document["labels"], reasons["source"] = {"source": "llm"}, "There is no log, so an LLM labels."
        if not document.get("users", {}).get("profile"):
            document["users"] = {"generate": GENERATED_PROFILES}
            reasons["generate"] = "There are no profiles, so simulated ones stand in."
    if texts:
        model, reasons["model"] = embedding_model(texts)
        document["embedding"] = {"model": model}
    return {
        name: {key: value for key, value in keys.items() if value} for name, keys in document.items()
    }, reasons


def _line(key: str, value: object) -> str:
    return tomlkit.dumps({key: value}).strip()


def _render(document: dict[str, Keys], reasons: dict[str, str]) -> str:
    models = dict(sections())
    lines = ["# Proposed by `recsys init`. Read it over, then run `recsys check`."]
    for name, keys in document.items():
        lines += ["", f"[{name}]"] if name else [""]
        for key, value in keys.items():
            meaning = reasons.get(key) or (models[name].model_fields[key].description or "")
            lines += [f"# {' '.join(meaning.split())}", _line(key, value)]
    return "\n".join(lines) + "\n"


def _summary(document: dict[str, Keys], reasons: dict[str, str]) -> list[str]:
    lines = []
    for name, keys in document.items():
        lines += [f"[{name}]"] if name else []
        for key, value in keys.items():
            lines.append(f"  {_line(key, value)}" + (f"  # {reasons[key]}" if key in reasons else ""))
    return lines
