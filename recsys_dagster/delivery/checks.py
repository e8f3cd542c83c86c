"""The checks that lists pass before they go out, and while they are in force."""

from datetime import date
from glob import escape

import duckdb

from recsys_dagster.delivery.lists import attach_inputs, broken_rules
from recsys_dagster.delivery.manifest import Manifest
from recsys_dagster.delivery.period import Period
from recsys_dagster.delivery.serving_log import publications, rows_file
from recsys_dagster.errors import UserError
from recsys_dagster.lists.blocking import define_blocked
from recsys_dagster.packaged import code_version, query
from recsys_dagster.project import Project
from recsys_dagster.store import Connection, Store, connect, literal
from recsys_dagster.store.table import CODE, Table, settings_lineage

CHECKS = {
    "rules_hold": "By the newest source rows, every title may be shown until the next lists are due.",
    "enough_users": "The lists cover nearly as many users as those that they replace.",
}


def list_problems(
    db: Connection, project: Project, period: Period, manifest: Manifest, replaced: Manifest | None
) -> dict[str, str | None]:
    """Return each check's complaint, or None. The same lists lose users only to the rules, which win."""
    too_few = None
    if replaced and replaced.builds != manifest.builds and covers_far_fewer(project, manifest, replaced):
        too_few = (
            f"they cover {manifest.users:,} users, and those in force {replaced.users:,}. "
            f"If that is right, use `recsys publish --cutoff {manifest.cutoff} --allow-fewer-users`."
        )
    return {"rules_hold": broken_rules(db, project, period), "enough_users": too_few}


def covers_far_fewer(project: Project, manifest: Manifest, replaced: Manifest) -> bool:
    assert project.publish
    return manifest.users < project.publish.min_user_share * replaced.users


def breaks_in_force(
    project: Project, store: Store, latest: Manifest, period: Period, *built: date
) -> str | None:
    """Return which of the newest rules the set in force would break in `period`, judged by its serving log.

    The sources are attached as for its own cutoff or, if those files are gone, for one in `built`.
    """
    file = literal(escape(str(rows_file(store, latest.publication))))
    for cutoff in (latest.cutoff, *built):
        with connect(project) as db:
            try:
                tables = attach_inputs(db, project, store, cutoff)
                db.execute(query("delivery/lists_in_force").format(file=file))
            except (UserError, duckdb.Error):
                continue
            if "views" in tables:  # a title that was viewed since is stale, not forbidden
                db.execute("""alter view views rename to named_views;
                              create temp view views as select * replace (null::text as user_id) from named_views""")
            define_blocked(db, project)
            [(blocked,)] = db.execute(
                "select count(*) from lists semi join blocked_series using (series)"
            ).fetchall()
            breaks = [broken_rules(db, project, period), blocked and f"{blocked:,} rows are blocked"]
            return ", ".join(filter(None, breaks)) or None
    return None


def why_unfit(project: Project, store: Store, cutoff: date, tables: dict[str, Table]) -> str | None:
    """Return why stored lists may not go out: they never did, and this project would now build others.

    A trial that shares the store leaves such lists, and so does a run on a log that has since been repaired.
    """
    entries = [entry for entry in publications(store) if entry["cutoff"] == cutoff]
    published = {build for entry in entries for build in entry.get("builds") or ()}
    unmarked_models = {entry["model_id"] for entry in entries if not entry.get("builds")}
    current = settings_lineage(project) | (tables["views"].lineage if "views" in tables else {})
    for table in tables.values():
        lineage = table.about.lineage
        if table.through or table.about.fingerprint in published:
            continue
        if (
            tables["ranker"].about.facts["model_id"] in unmarked_models
            and lineage.get(CODE) != code_version()
        ):
            continue  # published by the first release, and not built again since
        for origin, version in current.items():
            if lineage.get(origin, version) != version:
                return f"The stored lists of {cutoff} disagree with {project.file} in the {origin}."
    return None
