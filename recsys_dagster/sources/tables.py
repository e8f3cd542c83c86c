"""Sources whose rows are dated by their dump or version: the catalogue, its rights and the users."""

import re
from collections.abc import Callable
from datetime import date
from pathlib import Path

from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.project.sources import Items, Users
from recsys_dagster.sources.archive import Archive
from recsys_dagster.sources.changes import define_changes
from recsys_dagster.sources.limits import MAX_FIELD_BYTES, MAX_ID_BYTES, MAX_VECTOR_LENGTH
from recsys_dagster.sources.loading import load, refuse_longer
from recsys_dagster.sources.quoting import without_identity
from recsys_dagster.sources.results import SourceRead
from recsys_dagster.sources.roles import Mapping, series_part
from recsys_dagster.store import (
    Connection,
    create,
    fetch_value,
)

GENERATED = """
    select
        *, null::integer as age, null::text[] as offers, null::text as region, false as withdrawn,
        date '0001-01-01' as dated
    from generated
    where not is_forgotten(user_id)"""


def write_catalog(
    db: Connection,
    project: Project,
    result: SourceRead,
    mapping: Mapping,
    files: list[Path],
    archive: Archive,
    last_view: date | None,
) -> None:
    items = mapping.section
    assert isinstance(items, Items)
    _load(
        db,
        project,
        result,
        mapping,
        files,
        archive,
        "item_id",
        "[title, offer], fields, genres, flatten(people), carried",
    )
    longest_vector = "list_max(list_transform(vectors, lambda vector: len(vector)))"
    refuse_longer(db, mapping, "loaded", longest_vector, MAX_VECTOR_LENGTH, "a vector of {} numbers")
    names = {"card": list(items.card), "vectors": list(items.vectors), "carry": list(items.carry)}
    limits = (*items.exclude_if, items.available_from, items.available_until, items.region)
    rules = [name for name in limits if name]
    db.execute(
        f"create temp table dumps as {query('sources/catalog_rows')}",
        {**names, "flags": list(items.exclude_if), "rules": rules},
    )
    _count_vectors(db, result, items)
    _count_repeats(db, result, "item_id, regions", "the newest that is available at the cutoff counts")
    _note_strange_offers(db, project, result, "offer", repr, "They go only to users whose offers name them.")
    latest = fetch_value(db, "select max(available_from::date) from dumps where available_from <= now()")
    result.evidence = fetch_value(db, "select max(dated) from dumps") if items.snapshot else latest
    if mapping.filters:
        create(db, "item_conditions", "sources/item_conditions", texts=[text for _, text in mapping.filters])
    define_changes(db, project, result, archive, "item_id", last_view or latest)
    if mapping.filters:
        db.execute(
            "delete from item_conditions where dated not in (select dated from dumps)"
        )  # unfinished ones
    part = series_part(project)
    series = {"has_series": bool(items.series), "series_part": None if part is None else part + 1}
    create(db, "catalog", "sources/catalog", **names, **series)


def write_rights(
    db: Connection,
    project: Project,
    result: SourceRead,
    mapping: Mapping,
    files: list[Path],
    archive: Archive,
    last_view: date | None,
) -> None:
    _load(db, project, result, mapping, files, archive, "item_id", "regions")
    db.execute(f"create temp table dumps as {query('sources/rights_rows')}")
    define_changes(db, project, result, archive, "item_id", last_view)
    create(db, "rights", "sources/rights")


def write_users(
    db: Connection,
    project: Project,
    result: SourceRead,
    mapping: Mapping,
    files: list[Path],
    archive: Archive,
    last_view: date | None,
) -> None:
    users = mapping.section
    assert isinstance(users, Users)
    if users.generate:
        from recsys_dagster.sources.generated_profiles import generate_profiles

        db.register("generated", generate_profiles(users.generate))
        db.execute(f"create temp view changes as {GENERATED}")
        result.notes.append(f"The {users.generate:,} profiles are generated, not real people.")
    else:
        _load(db, project, result, mapping, files, archive, "user_id", "profile, offers")
        db.execute(
            f"create temp table dumps as {query('sources/users_rows')}", {"profile": list(users.profile)}
        )
        _count_repeats(db, result, "user_id", "the one that allows least counts")
        advice = "Separate a user's offers with |, and mind the case."
        _note_strange_offers(db, project, result, "unnest(offers)", without_identity, advice)
        define_changes(db, project, result, archive, "user_id", last_view)
    create(db, "users", "sources/users")
    result.private = ["age", "offers", "region", "profile"]


def _load(
    db: Connection,
    project: Project,
    result: SourceRead,
    mapping: Mapping,
    files: list[Path],
    archive: Archive,
    key: str,
    texts: str,
) -> None:
    columns = [*mapping.definitions, "unreadable varchar[]", "meets_condition boolean default true"]
    columns.append("meets boolean[]")
    db.execute(f"create temp table loaded ({', '.join(columns)})")
    load(db, project, result, mapping, files, "loaded", archive.scratch)
    if mapping.is_archived:  # all rows are one dump, which the archive dates
        db.execute("update loaded set dated = date '0001-01-01'")
    refuse_longer(db, mapping, "loaded", f"strlen({key})", MAX_ID_BYTES, "an ID of {} bytes")
    longest_text = f"list_max(list_transform(flatten([{texts}]), lambda text: strlen(text)))"
    refuse_longer(db, mapping, "loaded", longest_text, MAX_FIELD_BYTES, "a field of {} bytes")


def _count_repeats(db: Connection, result: SourceRead, key: str, outcome: str) -> None:
    copies, keys = db.execute(query("sources/repeated_keys").format(key=key)).fetchall()[0]
    result.figures |= {"exact_repeats": copies, "keys_with_different_rows": keys}
    if copies:
        result.notes.append(f"Rows that repeat another exactly, and count once: {copies:,}.")
    if keys:
        result.notes.append(f"Keys whose rows differ: {keys:,}. Of each, {outcome}.")


def _count_vectors(db: Connection, result: SourceRead, items: Items) -> None:
    for place, column in enumerate(items.vectors, 1):
        absent, wrong, rows = db.execute(query("sources/missing_vectors"), {"place": place}).fetchall()[0]
        result.figures |= {f"missing {column}": absent + wrong, f"wrong length {column}": wrong}
        if absent or wrong:
            result.notes.append(
                f"{column} is missing in {absent + wrong:,} of {rows:,} rows: {absent:,} null, empty, zero "
                f"or unreadable, and {wrong:,} of the wrong length."
            )


def _note_strange_offers(
    db: Connection,
    project: Project,
    result: SourceRead,
    offers: str,
    quoted: Callable[[str], str],
    advice: str,
) -> None:
    known = list(project.items.offer_order) if project.items else []
    strange = fetch_value(
        db,
        f"""select min(left(name, 30), 5) from (select distinct {offers} as name from dumps)
            where not list_contains($known::text[], name)""",
        known=known,
    )
    if known and strange:
        named = [
            repr(name)
            if {*re.findall(r"\w+", name.casefold())} <= {*map(str.casefold, known)}
            else quoted(name)
            for name in strange
        ]
        result.notes.append(f"These offers are not in [items] offer_order: {', '.join(named)}. {advice}")
