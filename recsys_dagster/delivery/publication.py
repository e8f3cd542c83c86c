"""Publish a cutoff: filter, check, upload, log, and only then move `latest`."""

from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta

from recsys_dagster.delivery import arms
from recsys_dagster.delivery.checks import list_problems
from recsys_dagster.delivery.destination import Destination
from recsys_dagster.delivery.lists import attach_inputs, define_lists, list_figures, list_notes, lists_version
from recsys_dagster.delivery.manifest import Manifest
from recsys_dagster.delivery.period import Period, period_of
from recsys_dagster.delivery.serving_log import log_rows, settle
from recsys_dagster.delivery.shards import write_set
from recsys_dagster.errors import UserError
from recsys_dagster.project import Project
from recsys_dagster.store import Connection, Store, connect
from recsys_dagster.store.checks import RejectedError

RENEW_BEFORE_END = timedelta(hours=2)


@dataclass
class Outcome:
    latest: Manifest
    """The set in force afterwards."""
    notes: list[str]
    figures: dict[str, int] = field(default_factory=dict)
    """Empty if nothing was written."""


def publish(
    project: Project, store: Store, cutoff: date, by_hand: bool = False, allow_fewer_users: bool = False
) -> Outcome:
    """Put a cutoff's lists in force, unless they already are. Only `by_hand` goes back to an older one."""
    destination = Destination(project)
    with store.lock("publication"), connect(project) as db:
        latest = destination.latest()
        if latest and latest.project != project.name:
            raise UserError(
                f"{destination.name} holds the lists of {latest.project!r}, not {project.name!r}. "
                "Change [publish] path, or remove `latest` there."
            )
        settle(store, latest)
        if latest and not by_hand and cutoff != latest.cutoff and cutoff <= latest.newest_cutoff:
            return Outcome(latest, [_why_held(latest, cutoff)])
        manifest, period = _draft(db, project, store, cutoff, latest)
        if latest and (latest.fingerprint, latest.valid_until) == (manifest.fingerprint, period.valid_until):
            return Outcome(latest, [f"The lists of {cutoff} in {destination.name} are up to date."])

        define_lists(db, project, store, period)
        figures = list_figures(db, project)
        manifest.users, manifest.rows = figures["users"], figures["rows"]
        problems = list_problems(db, project, period, manifest.users, None if allow_fewer_users else latest)
        if any(problems.values()):
            raise RejectedError(f"The set of lists for {cutoff}", problems)

        destination.make_room(latest)
        write_set(db, project, destination, manifest)
        arms.record_experiment(project, store, period.served_from)
        log_rows(db, store, manifest)
        destination.point_at(manifest)
        settle(store, manifest)
        return Outcome(manifest, [*_told(manifest, destination), *list_notes(db, project, figures)], figures)


def why_republish(project: Project, store: Store, latest: Manifest) -> str | None:
    """Return why the cutoff in force should be published again, if it should."""
    with connect(project) as db:
        fresh, _ = _draft(db, project, store, latest.cutoff, latest)
    if fresh.fingerprint != latest.fingerprint:
        return "the catalogue, the users or the settings changed"
    if fresh.valid_until > latest.valid_until and fresh.served_from > latest.valid_until - RENEW_BEFORE_END:
        return "the published lists are about to expire"
    return None


def _draft(
    db: Connection, project: Project, store: Store, cutoff: date, latest: Manifest | None
) -> tuple[Manifest, Period]:
    """Attach what a publication reads, and describe it."""
    assert project.publish
    tables = attach_inputs(db, project, store, cutoff)
    last_day = cutoff
    if "views" in tables:
        last_day = max(cutoff, date.fromisoformat(tables["views"].about.facts["last_date"]))
    now = datetime.now(UTC)
    period = period_of(project, last_day, latest, now)
    manifest = Manifest(
        publication=f"{now:%Y%m%dT%H%M%S%f}Z_{cutoff}",
        project=project.name,
        cutoff=cutoff,
        model_id=tables["ranker"].about.facts["model_id"],
        published_at=now,
        served_from=period.served_from,
        valid_until=period.valid_until,
        replay=period.replay,
        newest_cutoff=max(cutoff, latest.newest_cutoff) if latest else cutoff,
        fingerprint=lists_version(db, project, tables, period),
        format=project.publish.format,
    )
    return manifest, period


def _why_held(latest: Manifest, cutoff: date) -> str:
    state = "was rolled back to" if cutoff > latest.cutoff else "is at the newer cutoff"
    return f"Not published: `latest` {state} {latest.cutoff}. `recsys publish --cutoff {cutoff}` moves it."


def _told(manifest: Manifest, destination: Destination) -> list[str]:
    notes = [
        f"Published the lists of {manifest.cutoff} for {manifest.users:,} users to {destination.name}, "
        f"valid until {manifest.valid_until:%Y-%m-%d %H:%M} UTC."
    ]
    if manifest.replay:
        notes.append(
            f"The data is historical, so rights were checked at {manifest.served_from:%Y-%m-%d %H:%M} UTC, "
            "not today. These lists are not for a live service."
        )
    return notes
