"""A cutoff's lists under the newest rules."""

from datetime import date

from recsys_dagster.dataset.barred import define_barred
from recsys_dagster.dataset.eligibility import USERS_AND_NEWCOMERS, define_item_rules
from recsys_dagster.delivery import arms
from recsys_dagster.delivery.period import Period, local_date
from recsys_dagster.digests import digest
from recsys_dagster.errors import UserError
from recsys_dagster.lists.blocking import blocked_ids, define_blocked
from recsys_dagster.lists.conditions import define_conditions
from recsys_dagster.lists.editing import Editor, Lists
from recsys_dagster.lists.rule_check import complaint, rule_breaks
from recsys_dagster.lists.sentences import reason_replaced
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.store import Connection, Store, has_table
from recsys_dagster.store.forgotten import define_is_forgotten
from recsys_dagster.store.table import Table, attach


def attach_inputs(db: Connection, project: Project, store: Store, cutoff: date) -> dict[str, Table]:
    """Attach all that a set is made from. The first release built nothing but lists."""
    tables = attach_lists(db, project, store, cutoff)
    if "listed_features" not in tables["recommendations"].tables:
        raise UserError(
            f"The lists of {cutoff} were built without [publish], so their features were not kept. "
            f"Run `recsys run --cutoff {cutoff}` again."
        )
    if not tables["recommendations"].is_of_first_release:
        for name in ("similar_items", "shelves") if project.shelves else ("similar_items",):
            tables[name] = attach(db, store, name, cutoff)
    return tables


def attach_lists(db: Connection, project: Project, store: Store, cutoff: date) -> dict[str, Table]:
    """The rules and the users are read as they stand today; all else as of the cutoff."""
    today = project.today()  # a dump that is dated later is not in force yet
    dates = {
        "recommendations": cutoff,
        "ranker": cutoff,
        "arm_lists": project.experiment and cutoff,
        "views": project.views and cutoff,
        "catalog": project.items and today,
        "rights": project.rights and today,
        "users": project.users and today,
    }
    return {name: attach(db, store, name, day) for name, day in dates.items() if day}


def define_rules(db: Connection, project: Project, store: Store, cutoff: date, period: Period) -> Editor:
    """Define who may get what in `period`, by the attached inputs, and return the editor of its first day."""
    define_item_rules(
        db, project, project.today(), period.served_from, period.valid_until, USERS_AND_NEWCOMERS
    )
    define_is_forgotten(db, store)
    define_blocked(db, project)
    define_barred(db, project, cutoff)
    return Editor(db, project, cutoff, local_date(project, period.served_from), known_on=project.today())


def define_lists(
    db: Connection,
    project: Project,
    store: Store,
    period: Period,
    editor: Editor,
    size: int,
    filled_for: str | None = None,
) -> None:
    """Make the temp tables `lists` and `audience_lists`, under the rules that `define_rules` gave.

    `filled_for` is SQL that picks some users. Only they get a list, and popular titles fill it if it runs short.
    """
    db.execute(query("delivery/usual_lists"))
    if has_table(db, "premieres"):
        db.execute(query("delivery/with_premieres").format(cap=project.ranking.max_per_genre or "null"))
    db.execute("""create temp view offered as
                  select *, null::text as experiment, null::text as arm from usual_lists""")
    arms.define_offered(db, project, store, period.served_from)
    db.execute(
        f"create temp view addressed as {query('delivery/addressed').format(users=filled_for or 'true')}"
    )
    allowed = Lists(query("delivery/allowed_rows").format(list_size=size), size, shared=("experiment", "arm"))
    rows = editor.edit(allowed, "edited", fill_from="from addressed" if filled_for else None)
    reason = reason_replaced(
        project,
        pinned="placed_by = 'pin'",
        for_you="reason is null or reason_series in (from unnamed_series)",
    )
    db.execute(query("delivery/lists").format(rows=rows, list_size=size, reason=reason))
    db.execute("drop table if exists edited")


def list_figures(db: Connection, size: int) -> dict[str, int]:
    result = db.execute(query("delivery/list_figures"), {"list_size": size})
    return dict(zip((column[0] for column in result.description), result.fetchall()[0], strict=True))


def list_notes(db: Connection, project: Project, editor: Editor, figures: dict[str, int]) -> list[str]:
    known = "select 1 from item_rules where $id in (series, item_id)"
    unknown = [title for title in blocked_ids(project) if not db.execute(known, {"id": title}).fetchall()]
    notes = [
        f"[publish] blocked names {title!r}, which is no title's ID. Is it misspelt?" for title in unknown
    ]
    notes += editor.notes
    if figures["short lists"]:
        notes.append(f"{figures['short lists']:,} published lists are short: too few titles may be shown.")
    return notes


def idle_edits(project: Project, period: Period) -> list[str]:
    """Name the pins and quotas whose dates leave them out."""
    day = local_date(project, period.served_from)
    idle = [f"the pin of {pin.item!r}" for pin in project.pins if not pin.holds_on(day)]
    idle += [f"the quota {quota.where!r}" for quota in project.quotas if not quota.holds_on(day)]
    return [f"Outside their dates on {day}: {', '.join(idle)}."] * bool(idle)


def broken_rules(db: Connection, project: Project, cutoff: date, period: Period) -> str | None:
    start, end = period.served_from, period.valid_until
    return complaint(rule_breaks(db, project, project.today(), start, "lists", end, "audience_lists", cutoff))


def lists_version(db: Connection, project: Project, tables: dict[str, Table], period: Period) -> str:
    """Return a digest of all that decides the lists, so that an unchanged set is not written again."""
    assert project.publish
    settings = project.model_dump(
        include={"experiment", "exposure", "list_size", "items", "rights", "reasons"}
    )
    settings |= {"format": project.publish.format, "blocked": project.publish.blocked}
    day = local_date(project, period.served_from)
    edits = [edit for edit in (*project.pins, *project.quotas) if edit.holds_on(day)]
    settings |= {"edits": edits, "conditions": define_conditions(db, project.today())}
    # The clock alone changes the lists when a premiere's time comes.
    begun = [
        db.execute(f"select count(*) from {name} where available_from <= ?", [period.served_from]).fetchall()
        for name in ("catalog", "rights")
        if name in tables
    ]
    return digest([[list(table.inheritance.values()) for table in tables.values()], settings, begun])
