"""A cutoff's lists under the newest rules."""

from datetime import date

from recsys_dagster.dataset.eligibility import define_item_rules
from recsys_dagster.delivery import arms, shuffling
from recsys_dagster.delivery.period import Period
from recsys_dagster.errors import UserError
from recsys_dagster.lists.rule_check import complaint, rule_breaks
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.store import Connection, Store
from recsys_dagster.store.forgotten import define_is_forgotten
from recsys_dagster.store.table import Table, attach, digest

NEWEST = date.max
NOTHING_SEEN = "select null::text as user_id, null::text as series where false"


def attach_inputs(db: Connection, project: Project, store: Store, cutoff: date) -> dict[str, Table]:
    """The catalogue and the users are read as they are now; all else as of the cutoff."""
    dates = {
        "recommendations": cutoff,
        "ranker": cutoff,
        "arm_lists": project.experiment and cutoff,
        "views": project.views and cutoff,
        "catalog": project.items and NEWEST,
        "users": project.users and NEWEST,
    }
    tables = {name: attach(db, store, name, day) for name, day in dates.items() if day}
    if "listed_features" not in tables["recommendations"].about.facts["tables"]:
        raise UserError(
            f"The lists of {cutoff} were built without [publish], so their features were not kept. "
            f"Run `recsys run --cutoff {cutoff}` again."
        )
    return tables


def define_lists(db: Connection, project: Project, store: Store, period: Period) -> None:
    """Make the temp table `lists` from the attached `recommendations` and the newest source rows."""
    assert project.publish
    define_item_rules(db, project, NEWEST, period.served_from, period.valid_until)
    define_is_forgotten(db, store)
    db.execute(
        """create temp table blocked_series as
           select distinct series from item_rules where list_has_any($blocked::text[], [series, item_id])""",
        {"blocked": list(project.publish.blocked)},
    )
    has_series = project.views and project.items and project.items.series
    seen = query("delivery/seen_by_catalogue") if has_series else NOTHING_SEEN
    db.execute(f"create temp view seen_by_catalogue as {seen}")
    db.execute("""create temp view offered as
                  select *, null::text as experiment, null::text as arm from reserve""")
    arms.define_offered(db, project, store, period.served_from)
    db.execute(f"create temp table lists as {query('delivery/lists')}", {"list_size": project.list_size})
    shuffling.shuffle_lists(db, project, period.served_from)


def list_figures(db: Connection, project: Project) -> dict[str, int]:
    result = db.execute(query("delivery/list_figures"), {"list_size": project.list_size})
    return dict(zip((column[0] for column in result.description), result.fetchall()[0], strict=True))


def list_notes(db: Connection, project: Project, figures: dict[str, int]) -> list[str]:
    assert project.publish
    known = "select 1 from item_rules where $id in (series, item_id)"
    unknown = [title for title in project.publish.blocked if not db.execute(known, {"id": title}).fetchall()]
    notes = [
        f"[publish] blocked names {title!r}, which is no title's ID. Is it misspelt?" for title in unknown
    ]
    if figures["short lists"]:
        notes.append(f"{figures['short lists']:,} published lists are short: too few titles may be shown.")
    return notes


def broken_rules(db: Connection, project: Project, period: Period) -> str | None:
    return complaint(rule_breaks(db, project, NEWEST, period.served_from, "lists", period.valid_until))


def lists_version(db: Connection, project: Project, tables: dict[str, Table], period: Period) -> str:
    """Return a digest of all that decides the lists, so that an unchanged set is not written again."""
    assert project.publish
    settings = project.model_dump(include={"experiment", "exposure", "list_size", "items"})
    settings |= {"format": project.publish.format, "blocked": project.publish.blocked}
    return digest([[table.lineage for table in tables.values()], settings])
