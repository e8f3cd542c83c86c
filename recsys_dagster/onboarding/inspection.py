"""What `recsys check` says: the sources as a run would read them."""

from collections.abc import Iterator
from datetime import date, timedelta

from recsys_dagster.dataset.eligibility import define_item_rules
from recsys_dagster.onboarding.feedback_summary import feedback_lines
from recsys_dagster.onboarding.llm_estimate import estimate_lines
from recsys_dagster.onboarding.page_check import check_page
from recsys_dagster.project import Project
from recsys_dagster.sources.completeness import complete_through
from recsys_dagster.sources.overlap import examples
from recsys_dagster.sources.refresh import Draft, draft_sources, refuse_cutoff_before_data
from recsys_dagster.sources.results import SourceRead, ViewLog
from recsys_dagster.sources.roles import Mapping, mappings
from recsys_dagster.store import Connection, Store, connect
from recsys_dagster.store.activity import scratch_folder
from recsys_dagster.store.table import attach


def inspect_sources(project: Project, store: Store, cutoff: date | None = None) -> list[str]:
    """Return the lines to print, or raise what a run would raise. The store is only read."""
    with scratch_folder() as scratch, connect(project) as db:
        drafts = draft_sources(project, store, scratch)
        latest = _latest_cutoff(project, drafts)
        if cutoff:
            refuse_cutoff_before_data(project, cutoff, drafts)
        for name, draft in drafts.items():
            attach(db, draft.holder, name)
        lines = [f"{project.name}: {project.file}"]
        for mapping in mappings(project):
            lines += ["", f"{mapping.heading} {mapping.section.path}".strip()]
            lines += [f"  {line}" for line in _describe(db, mapping, drafts[mapping.asset].table)]
            if mapping.asset == "views":
                lines += [f"  {line}" for line in feedback_lines(db, project)]
        cutoff = cutoff or latest
        if "views" in drafts:
            db.execute(
                f"create or replace temp view views as from views_file.views where known_on <= '{cutoff}'"
            )
        define_item_rules(db, project, cutoff)
        at_cutoff = [
            *_eligibility(db, project),
            *check_page(db, project, cutoff),
            *estimate_lines(db, project, store, cutoff),
        ]
        lines += ["", f"At the cutoff {cutoff}", *(f"  {line}" for line in at_cutoff)]
    return [*lines, "", *_cutoffs(project, latest)]


def _latest_cutoff(project: Project, drafts: dict[str, Draft]) -> date:
    if project.views:
        return drafts["views"].table.read_as(ViewLog).complete_through
    return complete_through(project, drafts["catalog"].table.evidence)


def _describe(db: Connection, mapping: Mapping, about: SourceRead) -> Iterator[str]:
    figures, table = about.figures, mapping.asset
    if files := figures.get("files"):
        yield (
            f"{figures['rows_read']:,} rows read from {files:,} file{'s' * (files != 1)}: "
            f"{figures['rows_used']:,} used, {figures['rows_set_aside']:,} set aside."
        )
    keys = {"user_id": "users", "item_id": "items"}
    counts = [
        f"{db.execute(f'select count(distinct {key}) from {table}').fetchall()[0][0]:,} {things}"
        for key, things in keys.items()
        if key in about.columns
    ]
    summary = " and ".join(counts)
    if mapping.time and (days := sorted(about.days)):
        summary = f"{about.rows:,} {table} of {summary}, from {days[0]} to {days[-1]}"
    elif dumps := figures.get("dumps"):
        summary += f" in {dumps:,} dump{'s' * (dumps != 1)}"
    yield f"{summary}."
    yield from about.notes
    if table == "users" and about.problems.get(
        "matches_views"
    ):  # on the terminal only, since they name people
        yield f"Only in [views] user: {examples(db, 'user_id', 'views', 'users')}."
        yield f"Only in [users] key: {examples(db, 'user_id', 'users', 'views')}."


def _eligibility(db: Connection, project: Project) -> Iterator[str]:
    counts = dict(db.execute("select rule, count(*) from item_rules group by rule order by rule").fetchall())
    eligible = counts.pop(None, 0)
    barred = ", ".join(f"{count:,} {rule}" for rule, count in counts.items())
    yield f"Eligible items: {eligible:,}." + (f" Not eligible: {barred}." if barred else "")
    items, users = project.items, project.users
    if items and items.min_age and not (users and users.age):
        yield "[users] age is not set, so everyone gets only unrestricted items."
    if items and items.offer and not (users and users.offers):
        yield f"[users] offers is not set, so everyone gets only {items.offer_order[0]}."
    if ((project.rights and project.rights.region) or (items and items.region)) and not (
        users and users.region
    ):
        yield "[users] region is not set, so everyone gets only what is allowed everywhere."
    if users and users.offers and not (items and items.offer):
        yield "[users] offers restricts nothing, since [items] offer is not set."
    if users and users.age and not (items and items.min_age):
        yield "[users] age restricts nothing, since [items] min_age is not set."


def _cutoffs(project: Project, latest: date) -> Iterator[str]:
    yield f"The sources are complete through {latest}."
    closed = latest - timedelta(days=project.horizon_days)
    if project.first_cutoff > latest:
        yield f"first_cutoff ({project.first_cutoff}) is after that, so every cutoff would use older data."
    elif project.learns_from_views and closed >= project.first_cutoff:
        yield f"The latest cutoff with a closed window, and so with metrics: recsys run --cutoff {closed}"
    else:
        yield f"The latest cutoff: recsys run --cutoff {latest}"
