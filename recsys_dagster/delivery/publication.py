"""Publish a cutoff: filter, check, upload, log, and only then move `latest`."""

from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta

from recsys_dagster.delivery import arms
from recsys_dagster.delivery.checks import breaks_in_force, covers_far_fewer, list_problems, why_unfit
from recsys_dagster.delivery.destination import DamagedError, Destination
from recsys_dagster.delivery.in_force import InForce, damaged_files, find_in_force
from recsys_dagster.delivery.lists import (
    attach_inputs,
    define_lists,
    define_rules,
    idle_edits,
    list_figures,
    list_notes,
    lists_version,
)
from recsys_dagster.delivery.manifest import Manifest
from recsys_dagster.delivery.ownership import mark_at, owner_mark, refuse_unless_owner
from recsys_dagster.delivery.page import define_page
from recsys_dagster.delivery.period import Period, last_day_of, next_period, period_of
from recsys_dagster.delivery.serving_log import entry_of, log_rows
from recsys_dagster.delivery.shards import write_set
from recsys_dagster.delivery.shuffling import shuffle_lists
from recsys_dagster.delivery.silence import dead_export
from recsys_dagster.errors import UserError
from recsys_dagster.project import Project
from recsys_dagster.ranking.trained import TrainedRanker
from recsys_dagster.store import Connection, SourceTable, Store, Table, connect
from recsys_dagster.store.checks import RejectedError
from recsys_dagster.store.serving_log import Entry, enter, publications, rows_file, settle

RENEW_BEFORE_END = timedelta(hours=2)
NOBODY = "Nobody has a list: every title is withdrawn, blocked or out of its rights, so the lists are empty."


@dataclass
class Published:
    latest: Manifest
    """The set in force afterwards."""
    notes: list[str]
    figures: dict[str, int] = field(default_factory=dict)
    """Empty if nothing was written."""


@dataclass(frozen=True)
class Renewal:
    """A reason to publish the cutoff in force again."""

    cutoff: date
    reason: str
    needs_build: bool = False


def publish(
    project: Project,
    store: Store,
    cutoff: date,
    by_hand: bool = False,
    allow_fewer_users: bool = False,
    take_over: bool = False,
) -> Published:
    """Put a cutoff's lists in force, unless they already are. Only `by_hand` goes back to an older one.

    If the cutoff is held back or refused, the set in force is still replaced where it is damaged or forbidden.
    """
    with store.lock("publication"):
        publisher = _Publisher(project, store, take_over)
        latest = publisher.latest
        if latest and not by_hand and cutoff != latest.cutoff and cutoff <= latest.newest_cutoff:
            if (breaks := publisher.breaks()) or publisher.faults or take_over:
                publisher.put(latest.cutoff, allow_fewer_users=bool(breaks))
            publisher.notes.append(_why_held(latest, cutoff))
        else:
            publisher.put_or_mend(cutoff, allow_fewer_users)
    assert publisher.latest
    nobody = [] if publisher.latest.users else [f"WARNING: {NOBODY}"]
    return Published(publisher.latest, [*publisher.notes, *nobody], publisher.figures)


def owned_set(project: Project, store: Store, take_over: bool = False) -> InForce:
    """Return what is in force, or raise if this project file may not replace it."""
    destination = Destination(project)
    found = find_in_force(project, store, destination, afresh=take_over)
    if not take_over:
        refuse_unless_owner(project, store, destination, found)
    return found


def why_rebuild(project: Project, store: Store, cutoff: date) -> str | None:
    """Return why a cutoff must be built again before it is published, if it must."""
    with connect(project) as db:
        try:
            return why_unfit(project, store, cutoff, attach_inputs(db, project, store, cutoff))
        except UserError as error:
            return str(error).partition(". ")[0] + "."


def renewal_due(project: Project, store: Store, found: InForce) -> Renewal | None:
    """Return why the cutoff in force should be published again, if it should."""
    if not (latest := found.manifest):
        return None
    if reason := why_rebuild(project, store, latest.cutoff):
        return Renewal(latest.cutoff, reason, needs_build=True)
    with connect(project) as db:
        tables = attach_inputs(db, project, store, latest.cutoff)
        fresh, _ = _draft(db, project, tables, latest.cutoff, latest)
    if found.faults:
        return Renewal(latest.cutoff, found.faults[0])
    if fresh.fingerprint != latest.fingerprint:
        return Renewal(latest.cutoff, "the catalogue, the users or the settings changed")
    if fresh.valid_until > latest.valid_until and fresh.served_from > latest.valid_until - RENEW_BEFORE_END:
        return Renewal(latest.cutoff, "the published lists are about to expire")
    return None


class _Publisher:
    """One turn at the destination. The caller holds the lock."""

    def __init__(self, project: Project, store: Store, take_over: bool) -> None:
        self.project, self.store, self.destination = project, store, Destination(project)
        found = owned_set(project, store, take_over)
        self.latest, self.faults = found.manifest, found.faults
        self.notes = settle(store, found.named, self._entry_from_manifest)
        self.figures: dict[str, int] = {}

    def breaks(self, *built: date) -> str | None:
        """Return the rules that the set in force would break if it stayed until the next lists are due."""
        if not self.latest:
            return None
        period = next_period(self.project, self.latest, datetime.now(UTC))
        return breaks_in_force(self.project, self.store, self.latest, period, *built)

    def put_or_mend(self, cutoff: date, allow_fewer_users: bool) -> None:
        """No refusal may leave a forbidden title in force, if there are lists without it."""
        try:
            self.put(cutoff, allow_fewer_users)
        except UserError as refusal:
            if not (self.latest and ((breaks := self.breaks(cutoff)) or self.faults)):
                raise
            in_force = self.latest.cutoff
            try:
                self.put(in_force, allow_fewer_users=bool(breaks))
            except UserError as error:
                is_only_small = isinstance(refusal, RejectedError) and not refusal.problems["rules_hold"]
                if not (breaks and is_only_small):
                    trouble = f"In the lists in force, {breaks}." if breaks else " ".join(self.faults)
                    cause = "" if cutoff == in_force else f" They cannot be renewed either: {error}"
                    raise _with_more(refusal, f"{trouble}{cause}") from None
                allow_fewer_users = True
            if cutoff != in_force:
                try:
                    self.put(cutoff, allow_fewer_users)  # it is now compared with what the rules leave
                except UserError as error:
                    raise _with_more(error, " ".join(self.notes)) from None

    def put(self, cutoff: date, allow_fewer_users: bool) -> None:
        project, store, destination, latest = self.project, self.store, self.destination, self.latest
        with connect(project) as db:
            tables = attach_inputs(db, project, store, cutoff)
            self._refuse_unfit(cutoff, tables)
            manifest, period = _draft(db, project, tables, cutoff, latest)
            manifest.owner = owner_mark(project, destination)
            self.notes += idle_edits(project, period)
            if self._is_in_force(manifest):
                self.notes.append(f"The lists of {cutoff} in {destination.name} are up to date.")
                return

            editor = define_rules(db, project, store, cutoff, period)
            define_lists(db, project, store, period, editor, project.list_size)
            shuffle_lists(db, project, period.served_from)
            define_page(db, project, editor)
            figures = list_figures(db, project.list_size)
            manifest.users, manifest.rows = figures["users"], figures["rows"]
            problems = list_problems(db, project, period, manifest, None if allow_fewer_users else latest)
            if any(problems.values()):
                raise RejectedError(f"The set of lists for {cutoff}", problems)

            self.notes += destination.make_room(
                latest, {entry["publication"] for entry in publications(store)}
            )
            write_set(db, project, destination, manifest)
            if faults := damaged_files(store, destination, manifest):
                raise UserError(f"The upload failed, and `latest` was not moved. {' '.join(faults)}")
            arms.record_experiment(project, store, period.served_from)
            log_rows(db, store, manifest)
            destination.point_at(manifest)
            enter(store, self._entry(manifest))
            self.notes += [*self._told(manifest), *list_notes(db, project, editor, figures)]
        self.latest, self.faults, self.figures = manifest, [], figures

    def _is_in_force(self, draft: Manifest) -> bool:
        """A set that this store has no rows of could not be checked against later rules."""
        if not self.latest or self.faults or not rows_file(self.store, self.latest.publication).exists():
            return False
        same = {"project", "owner", "fingerprint", "valid_until"}
        return self.latest.model_dump(include=same) == draft.model_dump(include=same)

    def _refuse_unfit(self, cutoff: date, tables: dict[str, Table]) -> None:
        is_newer = not self.latest or cutoff > self.latest.cutoff
        if is_newer and (dead := dead_export(self.project, tables.get("views"), cutoff)):
            raise UserError(f"The lists of {cutoff} were not published. {dead}")
        if unfit := why_unfit(self.project, self.store, cutoff, tables):
            raise UserError(f"{unfit} Build them again with `recsys run --cutoff {cutoff}`.")

    def _entry(self, manifest: Manifest) -> Entry:
        marks = {"destination": self.destination.key, "publisher": mark_at(self.project, self.store.home)}
        return entry_of(manifest) | marks

    def _entry_from_manifest(self, publication: str) -> Entry | None:
        try:
            return self._entry(self.destination.whole_manifest(publication))
        except DamagedError:
            return None

    def _told(self, manifest: Manifest) -> list[str]:
        notes = [f"{fault} A new set repairs that." for fault in self.faults]
        notes.append(
            f"Published the lists of {manifest.cutoff} for {manifest.users:,} users to {self.destination.name}, "
            f"valid until {manifest.valid_until:%Y-%m-%d %H:%M} UTC."
        )
        if self.latest and covers_far_fewer(self.project, manifest, self.latest):
            notes.append(f"WARNING: The lists that these replace covered {self.latest.users:,} users.")
        if manifest.replay:
            notes.append(
                f"The data is historical, so rights were checked at {manifest.served_from:%Y-%m-%d %H:%M} UTC, "
                "not today. These lists are not for a live service."
            )
        return notes


def _draft(
    db: Connection, project: Project, tables: dict[str, Table], cutoff: date, latest: Manifest | None
) -> tuple[Manifest, Period]:
    """Describe the set that the attached tables would make."""
    assert project.publish
    now = datetime.now(UTC)
    period = period_of(project, last_day_of(tables, cutoff), latest, now)
    manifest = Manifest(
        publication=f"{now:%Y%m%dT%H%M%S%f}Z_{cutoff}",
        project=project.name,
        cutoff=cutoff,
        model_id=tables["ranker"].read_as(TrainedRanker).model_id,
        published_at=now,
        served_from=period.served_from,
        valid_until=period.valid_until,
        replay=period.replay,
        newest_cutoff=max(cutoff, latest.newest_cutoff) if latest else cutoff,
        fingerprint=lists_version(db, project, tables, period),
        builds=[table.fingerprint for table in tables.values() if not isinstance(table, SourceTable)],
        format=project.publish.format,
    )
    return manifest, period


def _why_held(latest: Manifest, cutoff: date) -> str:
    state = "was rolled back to" if cutoff > latest.cutoff else "is at the newer cutoff"
    return f"Not published: `latest` {state} {latest.cutoff}. `recsys publish --cutoff {cutoff}` moves it."


def _with_more(error: UserError, more: str) -> UserError:
    """Lengthen the message of an error, which keeps its type."""
    error.args = (f"{str(error).rstrip('.')}. {more}",)
    return error
