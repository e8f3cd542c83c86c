"""The checks that lists pass before they go out, and while they are in force."""

from datetime import date
from glob import escape

import duckdb

from recsys_dagster.delivery.lists import attach_lists, broken_rules
from recsys_dagster.delivery.manifest import Manifest
from recsys_dagster.delivery.page import define_page_in_force, page_breaks
from recsys_dagster.delivery.period import Period
from recsys_dagster.errors import UserError
from recsys_dagster.lists.blocking import define_blocked
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.project.reads import setting_versions
from recsys_dagster.ranking.trained import TrainedRanker
from recsys_dagster.store import Connection, SourceTable, Store, Table, connect, literal
from recsys_dagster.store.recipe import outdated_by
from recsys_dagster.store.serving_log import publications, rows_file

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
    breaks = [
        broken_rules(db, project, manifest.cutoff, period),
        *page_breaks(db, project, manifest.cutoff, period),
    ]
    return {"rules_hold": ", ".join(filter(None, breaks)) or None, "enough_users": too_few}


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
                tables = attach_lists(db, project, store, cutoff)
                db.execute(query("delivery/lists_in_force").format(file=file))
            except UserError, duckdb.Error:
                continue
            if "views" in tables:  # a title that was viewed since is stale, not forbidden
                db.execute("""alter view views rename to named_views;
                              create temp view views as select * replace (null::text as user_id) from named_views""")
            define_blocked(db, project)
            define_page_in_force(db, store, latest.publication)
            [(blocked,)] = db.execute(
                "select count(*) from lists semi join blocked_series using (series)"
            ).fetchall()
            breaks = [
                broken_rules(db, project, latest.cutoff, period),
                blocked and f"{blocked:,} rows are blocked",
                *page_breaks(db, project, latest.cutoff, period),
            ]
            return ", ".join(filter(None, breaks)) or None
    return None


def why_unfit(project: Project, store: Store, cutoff: date, tables: dict[str, Table]) -> str | None:
    """Return why stored lists may not go out: they never did, and this project would now build others.

    A trial that shares the store leaves such lists, and so does a run on a log that has since been repaired.
    """
    entries = [entry for entry in publications(store) if entry["cutoff"] == cutoff]
    published = {build for entry in entries for build in entry.get("builds") or ()}
    unmarked_models = {entry["model_id"] for entry in entries if not entry.get("builds")}
    was_published = tables["ranker"].read_as(TrainedRanker).model_id in unmarked_models
    current = setting_versions(project) | (tables["views"].inheritance if "views" in tables else {})
    for table in tables.values():
        if isinstance(table, SourceTable) or table.fingerprint in published:
            continue
        if (changed := outdated_by(table, current)) and not (table.is_of_first_release and was_published):
            origin = changed[0].removeprefix("the ")
            return f"The stored lists of {cutoff} disagree with {project.file} in the {origin}."
    return None
