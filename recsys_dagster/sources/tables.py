"""Sources whose rows are dated by their dump or version: the catalogue and the users."""

from datetime import date
from itertools import pairwise
from pathlib import Path

from recsys_dagster.packaged import query
from recsys_dagster.project.sources import Items, Users
from recsys_dagster.sources.archive import Archive
from recsys_dagster.sources.completeness import complete_through
from recsys_dagster.sources.limits import MAX_FIELD_BYTES, MAX_ID_BYTES, MAX_VECTOR_LENGTH
from recsys_dagster.sources.loading import load, refuse_longer, role_type
from recsys_dagster.sources.roles import Mapping, series_part
from recsys_dagster.store import Build, identifier

LONGEST_TEXT = "list_max(list_transform({}, lambda text: strlen(text)))"


def write_catalog(
    build: Build, mapping: Mapping, files: list[Path], archive: Archive, last_view: date | None
) -> None:
    items, db = mapping.section, build.db
    assert isinstance(items, Items)
    _load(build, mapping, files, archive, "item_id", "[title, offer] || fields || genres || flatten(people)")
    longest_vector = "list_max(list_transform(vectors, lambda vector: len(vector)))"
    refuse_longer(build, mapping, "loaded", longest_vector, MAX_VECTOR_LENGTH, "a vector of {} numbers")
    names = {"card": list(items.card), "vectors": list(items.vectors)}
    rules = [name for name in (*items.exclude_if, items.available_from, items.available_until) if name]
    db.execute(
        f"create temp table dumps as {query('sources/catalog_rows')}",
        {**names, "flags": list(items.exclude_if), "rules": rules},
    )
    _count_vectors(build, items)
    _count_repeats(build, "item_id", "the newest that is available at the cutoff counts")
    latest = build.value("select max(available_from::date) from dumps where available_from <= now()")
    dump = build.value("select max(dated) from dumps")
    build.about.facts["evidence"] = str(dump if items.snapshot else latest or "")
    _define_changes(build, archive, "item_id", last_view or latest)
    part = series_part(build.project)
    build.create(
        "catalog",
        "sources/catalog",
        **names,
        has_series=bool(items.series),
        series_part=None if part is None else part + 1,
    )


def write_users(
    build: Build, mapping: Mapping, files: list[Path], archive: Archive, last_view: date | None
) -> None:
    users, db = mapping.section, build.db
    assert isinstance(users, Users)
    if users.generate:
        from recsys_dagster.llm.profiles import generate_profiles

        db.register("generated", generate_profiles(users.generate))
        db.execute("""
            create temp view changes as
            select *, null::integer as age, null::varchar[] as offers, false as withdrawn, date '0001-01-01' as dated
            from generated where not is_forgotten(user_id)""")
        build.note(f"The {users.generate:,} profiles are generated, not real people.")
    else:
        _load(build, mapping, files, archive, "user_id", "profile || offers")
        db.execute(
            f"create temp table dumps as {query('sources/users_rows')}", {"profile": list(users.profile)}
        )
        _count_repeats(build, "user_id", "the one that allows least counts")
        _define_changes(build, archive, "user_id", last_view)
    build.create("users", "sources/users")
    build.about.facts["private"] = ["age", "offers", "profile"]


def _load(build: Build, mapping: Mapping, files: list[Path], archive: Archive, key: str, texts: str) -> None:
    columns = ", ".join(f"{identifier(role.name)} {role_type(role)}" for role in mapping.roles)
    build.db.execute(f"create temp table loaded ({columns}, unreadable varchar[])")
    load(build, mapping, files, "loaded", archive.scratch)
    if mapping.is_archived:  # all rows are one dump, which the archive dates
        build.db.execute("update loaded set dated = date '0001-01-01'")
    refuse_longer(build, mapping, "loaded", f"strlen({key})", MAX_ID_BYTES, "an ID of {} bytes")
    texts = f"flatten([{texts.replace(' || ', ', ')}])"
    refuse_longer(
        build, mapping, "loaded", LONGEST_TEXT.format(texts), MAX_FIELD_BYTES, "a field of {} bytes"
    )


def _count_repeats(build: Build, key: str, outcome: str) -> None:
    copies, keys = build.db.execute(f"""
        select coalesce(sum(copies - contents), 0), count(*) filter (contents > 1)
        from (select count(*) as copies, count(distinct hash(loaded)) as contents from loaded group by dated, {key})
        """).fetchall()[0]
    build.figures(exact_repeats=copies, keys_with_different_rows=keys)
    if copies:
        build.note(f"{copies:,} rows repeat another exactly, and count once.")
    if keys:
        build.note(f"{keys:,} keys have rows with different contents; {outcome}.")


def _count_vectors(build: Build, items: Items) -> None:
    for place, column in enumerate(items.vectors, 1):
        absent, wrong, rows = build.db.execute(
            """
            select sum(absent), sum(rows - absent - usual), sum(rows)
            from (
                select sum(rows) as rows, coalesce(sum(rows) filter (length is null), 0) as absent,
                    coalesce(max(rows) filter (length is not null), 0) as usual
                from (select dated, len(vectors[?]) as length, count(*) as rows from loaded group by all)
                group by dated
            )""",
            [place],
        ).fetchall()[0]
        build.figures(**{f"missing {column}": absent + wrong, f"wrong length {column}": wrong})
        if absent or wrong:
            build.note(
                f"{column} is missing in {absent + wrong:,} of {rows:,} rows: {absent:,} null, empty, zero or "
                f"unreadable, and {wrong:,} of the wrong length."
            )


def _define_changes(build: Build, archive: Archive, key: str, latest: date | None) -> None:
    """Define `changes`: each key's rows on each date that they changed."""
    db = build.db
    db.execute("drop table loaded")
    if not archive.mapping.is_archived:
        db.execute(
            f"create temp table changes as {query('sources/dump_changes').format(dumps='dumps', key=key)}"
        )
        sizes = db.execute("select dated, count(*) from dumps group by dated order by dated").fetchall()
        build.figures(dumps=len(sizes))
        limit = archive.mapping.section.max_shrink  # type: ignore[attr-defined]
        for (_, before), (dated, size) in pairwise(sizes):
            if size < (1 - limit) * before:
                build.note(
                    f"The dump of {dated} has {size:,} rows after {before:,}. The rest count as withdrawn."
                )
        return
    like = "select * exclude (dated), false as withdrawn from dumps"
    archive.define_rows(build, archive.versions, like)
    size = build.value(f"select count(distinct {key}) from dumps")
    archive.add(
        build, query("sources/new_version").format(key=key), size, complete_through(build.project, latest)
    )
    archive.define_rows(build, archive.versions, like)
    dates = [
        next(later.dated for later in archive.in_force if later.number >= version.number)
        for version in archive.versions
    ]
    db.execute(
        f"create temp table changes as {query('sources/archive_changes').format(key=key)}",
        {"versions": [version.number for version in archive.versions], "dates": dates},
    )
    build.note(
        f"{archive.mapping.heading} has no snapshot, and its archive starts on {dates[0]}. Earlier cutoffs use "
        "the rows of that date, which may know the future."
    )
