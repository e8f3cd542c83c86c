"""What the daily schedule should do now, judged from the store alone."""

from dataclasses import dataclass
from datetime import date, timedelta

from recsys_dagster.delivery.freshness import cutoff_states
from recsys_dagster.project import Project
from recsys_dagster.store import Store
from recsys_dagster.store.serving_log import last_delivered_cutoff

DAY = timedelta(days=1)


@dataclass(frozen=True)
class Agenda:
    cutoffs: dict[date, str]
    """Each cutoff to build, with the reason; the newest first, since viewers are waiting for it."""
    waiting: str | None


def agenda(
    project: Project, store: Store, today: date, whole_through: date | None, failed: set[date]
) -> Agenda:
    """Return the work due `today`. `failed` holds the cutoffs whose last run failed."""
    yesterday, operations = today - DAY, project.operations
    newest = min(yesterday, whole_through or date.min)
    # Never further back than pruning leaves, or the two would undo each other.
    reach = min(days for days in (operations.catch_up_days, operations.keep_days) if days is not None)
    horizon = yesterday - timedelta(days=reach)
    states = {state.cutoff: state for state in cutoff_states(project, store)}

    # A day is missed only if the service had begun: a new store starts with its newest whole day.
    began = min({*states, *failed}, default=newest)
    first = max(began, horizon, project.first_cutoff)
    days = (first + DAY * number for number in range((newest - first).days + 1))
    due = {day: "not built yet" for day in days if day not in states}
    for cutoff, state in states.items():
        if state.is_pruned or not project.first_cutoff <= cutoff <= newest:
            continue
        is_recent = project.window_end(cutoff) >= horizon
        if state.stale == "window closed" or (is_recent and state.stale in ("unfinished", "rows changed")):
            due[cutoff] = state.stale
        elif is_recent and cutoff in failed:
            due[cutoff] = "its last run failed"
    if project.publish and newest >= first:
        delivered = last_delivered_cutoff(store)
        if not delivered or delivered < newest:  # a trial may have built it
            due.setdefault(newest, "not published yet" if delivered else "nothing is published yet")
    return Agenda(dict(sorted(due.items(), reverse=True)), _waiting(project, yesterday, whole_through))


def _waiting(project: Project, yesterday: date, whole_through: date | None) -> str | None:
    if yesterday < project.first_cutoff:
        return f"Waiting for first_cutoff, {project.first_cutoff}, to end."
    if whole_through and whole_through >= yesterday:
        return None
    so_far = f" The sources are whole through {whole_through}." if whole_through else ""
    return (
        f"Waiting for evidence that {yesterday} is whole: a view or a dump dated after it, "
        f"a ready_file, or complete_through.{so_far}"
    )
