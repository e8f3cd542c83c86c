"""Sources whose rows are dated by their dump or version: the catalogue, its rights and the users."""

import re
from collections.abc import Callable
from datetime import date
from pathlib import Path

from recsys_dagster.packaged import query
from recsys_dagster.project.sources import Items, Users
from recsys_dagster.sources.archive import Archive
from recsys_dagster.sources.changes import define_changes
from recsys_dagster.sources.limits import MAX_FIELD_BYTES, MAX_ID_BYTES, MAX_VECTOR_LENGTH
from recsys_dagster.sources.loading import load, refuse_longer
from recsys_dagster.sources.quoting import without_identity
from recsys_dagster.sources.roles import Mapping, series_part
from recsys_dagster.store import Build

GENERATED = """
    select
        *, null::integer as age, null::text[] as offers, null::text as region, false as withdrawn,
        date '0001-01-01' as dated
    from generated
    where not is_forgotten(user_id)"""


def write_catalog(
    build: Build, mapping: Mapping, files: list[Path], archive: Archive, last_view: date | None
) -> None:
    items = mapping.section
    assert isinstance(items, Items)
    _load(
        build, mapping, files, archive, "item_id", "[title, offer], fields, genres, flatten(people), carried"
    )
    longest_vector = "list_max(list_transform(vectors, lambda vector: len(vector)))"
    refuse_longer(build, mapping, "loaded", longest_vector, MAX_VECTOR_LENGTH, "a vector of {} numbers")
    names = {"card": list(items.card), "vectors": list(items.vectors), "carry": list(items.carry)}
    limits = (*items.exclude_if, items.available_from, items.available_until, items.region)
    rules = [name for name in limits if name]
    build.db.execute(
        f"create temp table dumps as {query('sources/catalog_rows')}",
        {**names, "flags": list(items.exclude_if), "rules": rules},
    )
    _count_vectors(build, items)
    _count_repeats(build, "item_id, regions", "the newest that is available at the cutoff counts")
    _note_strange_offers(build, "offer", repr, "They go only to users whose offers name them.")
    latest = build.value("select max(available_from::date) from dumps where available_from <= now()")
    evidence = build.value("select max(dated) from dumps") if items.snapshot else latest
    build.about.facts["evidence"] = evidence and evidence.isoformat()
    define_changes(build, archive, "item_id", last_view or latest)
    part = series_part(build.project)
    series = {"has_series": bool(items.series), "series_part": None if part is None else part + 1}
    build.create("catalog", "sources/catalog", **names, **series)


def write_rights(
    build: Build, mapping: Mapping, files: list[Path], archive: Archive, last_view: date | None
) -> None:
    _load(build, mapping, files, archive, "item_id", "regions")
    build.db.execute(f"create temp table dumps as {query('sources/rights_rows')}")
    define_changes(build, archive, "item_id", last_view)
    build.create("rights", "sources/rights")


def write_users(
    build: Build, mapping: Mapping, files: list[Path], archive: Archive, last_view: date | None
) -> None:
    users, db = mapping.section, build.db
    assert isinstance(users, Users)
    if users.generate:
        from recsys_dagster.llm.profiles import generate_profiles

        db.register("generated", generate_profiles(users.generate))
        db.execute(f"create temp view changes as {GENERATED}")
        build.note(f"The {users.generate:,} profiles are generated, not real people.")
    else:
        _load(build, mapping, files, archive, "user_id", "profile, offers")
        db.execute(
            f"create temp table dumps as {query('sources/users_rows')}", {"profile": list(users.profile)}
        )
        _count_repeats(build, "user_id", "the one that allows least counts")
        advice = "Separate a user's offers with |, and mind the case."
        _note_strange_offers(build, "unnest(offers)", without_identity, advice)
        define_changes(build, archive, "user_id", last_view)
    build.create("users", "sources/users")
    build.about.facts["private"] = ["age", "offers", "region", "profile"]


def _load(build: Build, mapping: Mapping, files: list[Path], archive: Archive, key: str, texts: str) -> None:
    columns = [*mapping.definitions, "unreadable varchar[]", "meets_condition boolean default true"]
    build.db.execute(f"create temp table loaded ({', '.join(columns)})")
    load(build, mapping, files, "loaded", archive.scratch)
    if mapping.is_archived:  # all rows are one dump, which the archive dates
        build.db.execute("update loaded set dated = date '0001-01-01'")
    refuse_longer(build, mapping, "loaded", f"strlen({key})", MAX_ID_BYTES, "an ID of {} bytes")
    longest_text = f"list_max(list_transform(flatten([{texts}]), lambda text: strlen(text)))"
    refuse_longer(build, mapping, "loaded", longest_text, MAX_FIELD_BYTES, "a field of {} bytes")


def _count_repeats(build: Build, key: str, outcome: str) -> None:
    copies, keys = build.db.execute(query("sources/repeated_keys").format(key=key)).fetchall()[0]
    build.figures(exact_repeats=copies, keys_with_different_rows=keys)
    if copies:
        build.note(f"Rows that repeat another exactly, and count once: {copies:,}.")
    if keys:
        build.note(f"Keys whose rows differ: {keys:,}. Of each, {outcome}.")


def _count_vectors(build: Build, items: Items) -> None:
    for place, column in enumerate(items.vectors, 1):
        absent, wrong, rows = build.db.execute(query("sources/missing_vectors"), {"place": place}).fetchall()[
            0
        ]
        build.figures(**{f"missing {column}": absent + wrong, f"wrong length {column}": wrong})
        if absent or wrong:
            build.note(
                f"{column} is missing in {absent + wrong:,} of {rows:,} rows: {absent:,} null, empty, zero "
                f"or unreadable, and {wrong:,} of the wrong length."
            )


def _note_strange_offers(build: Build, offers: str, quoted: Callable[[str], str], advice: str) -> None:
    known = list(build.project.items.offer_order) if build.project.items else []
    strange = build.value(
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
        build.note(f"These offers are not in [items] offer_order: {', '.join(named)}. {advice}")
