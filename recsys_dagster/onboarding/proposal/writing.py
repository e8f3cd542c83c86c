"""Write the proposed project file, with a comment on each key."""

import os
import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import duckdb
import tomlkit

from recsys_dagster.errors import UserError
from recsys_dagster.onboarding.proposal.answers import Answers, Keys
from recsys_dagster.onboarding.proposal.casting import Cast, cast_tables
from recsys_dagster.onboarding.proposal.names import named
from recsys_dagster.onboarding.proposal.sections import source_sections
from recsys_dagster.onboarding.proposal.settings import embedding_model, habit, is_japanese, pace
from recsys_dagster.onboarding.proposal.survey import survey
from recsys_dagster.project import Project
from recsys_dagster.project.reference import sections
from recsys_dagster.sources.files import file_format, find_files
from recsys_dagster.sources.loading import define_macros
from recsys_dagster.sources.shards import damaged
from recsys_dagster.store import Connection, connect, literal
from recsys_dagster.store.activity import scratch_folder

GENERATED_PROFILES = 100
OTHER_TABLES = (".xlsx", ".xls", ".ods", ".dat", ".data", ".inter")
TO_READ = "Export a spreadsheet as CSV, and add .csv or .tsv to the name of a text file."
REASONS = {
    "timezone": "A guess. Days end in this zone, and times without a zone are read in it.",
    "first_cutoff": "The date of the first view.",
    "views.time_format": "A guess, since the year has two digits. Check the order of day and month.",
    "views.rating_grades": "A guess from the scale: the least for viewed, liked and loved. Lower is a dislike.",
    "views.watched_grades": "A guess: the least that counts as viewed, and then as finished. Less is a skip.",
    "views.watched_per_duration": "A guess: this many units of watched make one of [items] duration.",
    "views.actions": "A guess. -1 is a dislike, 0 at most a start, 1 a view, 2 finished or liked, 3 loved.",
    "labels.source": "There is no log, so an LLM labels.",
    "users.generate": "There are no profiles, so simulated ones stand in.",
}
NO_AGES = (
    "No user's age is known, so EVERYONE gets only unrestricted titles. To change that, set [users] age to a "
    "column of ages or highest ratings, or remove this key if all users are adults."
)


def write_project_file(paths: Sequence[str], target: Path, answers: Answers) -> list[str]:
    """Propose a project for the files, folders or globs, and write it. Return what was guessed."""
    if target.exists() or target.is_symlink():
        raise UserError(f"{target} exists, and is never overwritten. Name another file with --to.")
    found = {file for path in paths for file in find_files(Path.cwd(), path, "init", any_format=True)}
    found = {file for file in found if not re.match(r"(?i)readme|licen[cs]e(\.txt)?$|.*\.toml$", file.name)}
    files = sorted(Path(file).resolve() for file in found if file_format(file))
    unread = ", ".join(sorted(file.name for file in found if not file_format(file))[:10])
    if not files:
        raise UserError(
            f"None of these files is named as Parquet, CSV, TSV or JSON Lines: {unread}. {TO_READ}"
        )
    blank = Project.model_construct(file=target, name="", first_cutoff=date.min)
    with scratch_folder() as scratch, connect(blank) as db:
        define_macros(db)
        try:
            cast = cast_tables(survey(db, files, scratch, answers), answers)
            if not cast.views and any(file.suffix.lower() in OTHER_TABLES for file in found):
                raise UserError(
                    f"Found no log. It may be among the files that are not read: {unread}. {TO_READ}"
                )
            document, reasons = _propose(db, cast, answers)
        except duckdb.InvalidInputException as error:
            raise damaged("the files", error) from None
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("x", encoding="utf-8") as file:
        file.write(_render(document, reasons))
    skipped = [f"Left out, as not Parquet, CSV or JSON Lines: {unread}"] if unread else []
    return [*_summary(document, reasons), *skipped, *_left_out(cast, document)]


def _left_out(cast: Cast, document: dict[str, Keys]) -> list[str]:
    lines = [f"Left out: {table.pattern(Path.cwd())}" for table in cast.unused]
    for name, table in cast.sources.items():
        keys = document.get(name, {})
        used = [one for value in keys.values() for one in (value if isinstance(value, list) else [value])]
        used += re.findall(r'(?<=")[^"]+(?="::|" )|\w+', keys.get("where") or keys.get("eligible_if") or "")
        if spare := [column.name for column in table.columns if column.name not in used]:
            lines.append(f"Columns without a role in [{name}]: {', '.join(spare)}")
    return lines


def _propose(db: Connection, cast: Cast, answers: Answers) -> tuple[dict[str, Keys], dict[str, str]]:
    """Return the keys by section, and the reasons for the guesses by `section.key`."""
    sources, reasons = source_sections(cast, answers), dict(REASONS)
    items = sources.get("items", {})
    texts = cast.items.table.find(items["title"] or "", *items["card"]) if cast.items else []
    zone = answers.get("timezone") or ("Asia/Tokyo" if is_japanese(texts) else "UTC")
    home = Path(
        os.path.commonpath([one.file.parent for table in cast.sources.values() for one in table.shards])
    )
    name = (answers.folder if home.is_relative_to(answers.folder) else home).name
    top: Keys = {"name": name or "recsys", "timezone": zone}
    document = {"": top, **sources}
    today = datetime.now(UTC).date()
    if cast.views:
        db.execute(f"set timezone = {literal(zone)}")
        time_format = answers.get("views.time_format", cast.views.time.time_format)
        first, horizon, reasons["horizon_days"] = pace(db, cast.views, time_format)
        top |= {"first_cutoff": first or today - timedelta(days=365), "horizon_days": horizon}
        if not first:
            reasons["first_cutoff"] = "Set it to the log's first date."
        is_episodic = items.get("series") or re.search("series|show|program", cast.views.item[0].name.lower())
        if not is_episodic and (why := habit(db)):  # going on with a show is no repeat
            document["ranking"], reasons["ranking.repeats"] = {"repeats": True}, why
        if not named([cast.views.user], "user"):
            reasons["views.user"] = "A guess. It must name a person, and not an order or a visit."
    elif cast.items:
        dates = [one.earliest for one in cast.items.table.find(items["available_from"] or "")]
        top["first_cutoff"] = min(filter(None, [*dates, today - timedelta(days=2)]))
        reasons["first_cutoff"] = "The first date on which there were items."
        document["labels"] = {"source": "llm"}
        if not (sources.get("users", {}).get("profile") or answers.get("users.profile")):
            document["users"] = {"generate": GENERATED_PROFILES}
    if texts:
        model, reasons["embedding.model"] = embedding_model(texts)
        document["embedding"] = {"model": model}
    document = _with_answers(document, answers)
    reasons = {key: reason for key, reason in reasons.items() if key not in answers}
    if not document.get("users", {}).get("age"):
        reasons["items.min_age"] = NO_AGES
    return document, reasons


def _with_answers(document: dict[str, Keys], answers: Answers) -> dict[str, Keys]:
    merged = {name: document.get(name, {}) | answers.section(name) for name, _ in sections()}
    kept = {
        name: {key: value for key, value in keys.items() if value not in (None, [], {})}
        for name, keys in merged.items()
        if keys.get("path", "") is not None
    }
    return {name: keys for name, keys in kept.items() if keys}


def _line(key: str, value: object) -> str:
    if isinstance(value, dict):
        return f"{key} = {{ {', '.join(_line(*pair) for pair in value.items())} }}"
    return tomlkit.dumps({key: value}).strip()


def _render(document: dict[str, Keys], reasons: dict[str, str]) -> str:
    models = dict(sections())
    lines = ["# Proposed by `recsys init`. Read it over, and run `recsys check` after any change."]
    for name, keys in document.items():
        lines += ["", f"[{name}]"] if name else [""]
        for key, value in keys.items():
            meaning = (
                reasons.get(f"{name}.{key}".lstrip(".")) or models[name].model_fields[key].description or ""
            )
            lines += [f"# {' '.join(meaning.split())}", _line(key, value)]
    return "\n".join(lines) + "\n"


def _summary(document: dict[str, Keys], reasons: dict[str, str]) -> list[str]:
    lines = []
    for name, keys in document.items():
        lines += [f"[{name}]"] if name else []
        for key, value in keys.items():
            reason = reasons.get(f"{name}.{key}".lstrip("."))
            lines.append(f"  {_line(key, value)}" + (f"  # {reason}" if reason else ""))
    return lines
