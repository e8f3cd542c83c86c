"""Whether the IDs in the views are those of the catalogue and of the users."""

from collections.abc import Callable

from recsys_dagster.errors import UserError
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.sources.confirmations import Confirmations, Finding
from recsys_dagster.sources.quoting import without_identity
from recsys_dagster.sources.results import SourceRead
from recsys_dagster.store import (
    Connection,
    fetch_value,
)

FEW, HARDLY_ANY = 0.5, 0.02
BY_CHANCE = 3


def examples(db: Connection, key: str, table: str, other: str, quoted: Callable[[str], str] = repr) -> str:
    """Return a few IDs that `table` has and `other` lacks."""
    rows = db.execute(
        f"select distinct {key} from {table} anti join {other} using ({key}) order by 1 limit 3"
    )
    return ", ".join(quoted(text[:60]) for (text,) in rows.fetchall()) or "none"


def compare_with_views(
    db: Connection, project: Project, result: SourceRead, confirmations: Confirmations
) -> None:
    """Say when few viewed IDs are in the table being built, and stop when it cannot be the same items."""
    table, is_catalog = confirmations.source, confirmations.source == "catalog"
    key, heading, things = (
        ("item_id", "[items]", "viewed items") if is_catalog else ("user_id", "[users]", "viewers")
    )
    sql = query("sources/overlap").format(key=key, table=table)
    viewed, listed, both = db.execute(sql).fetchall()[0]
    result.figures |= {f"{things} not found": viewed - both}
    if not is_catalog or both >= HARDLY_ANY * min(viewed, listed):
        _refuse_respelt(db, project, confirmations, key, heading, things)
    result.problems["matches_views"] = None
    if both >= FEW * viewed:
        return
    message = f"Only {both:,} of the {viewed:,} {things} are in {heading}. IDs are text, so 007 is not 7."
    if is_catalog:  # users' IDs stay out of anything that Dagster stores
        # Where the log's columns are swapped, its items are people.
        shown = without_identity if _are_viewers_listed(db) else repr
        message += (
            f" Only in [views] item: {examples(db, key, 'views', table, shown)}."
            f" Only in [items] key: {examples(db, key, table, 'views')}."
        )
        if both < HARDLY_ANY * min(viewed, listed):
            raise UserError(message)
    result.problems["matches_views"] = message
    result.notes.append(message)


def _are_viewers_listed(db: Connection) -> bool:
    sql = "select avg((user_id in (select item_id from catalog))::integer) > 0.5 from views"
    return bool(fetch_value(db, sql))


def _refuse_respelt(
    db: Connection, project: Project, confirmations: Confirmations, key: str, heading: str, things: str
) -> None:
    """Under another ID a title counts as unseen, and a viewer as new, even if older dumps had it right."""
    sql = query("sources/respelt_ids").format(key=key, table=confirmations.source)
    viewed, listed, both, respelt, example, identity = db.execute(sql).fetchall()[0]
    is_catalog = confirmations.source == "catalog"
    section = project.items if is_catalog else project.users
    where = f"{heading} {section.path if section else ''}"
    if respelt > max(BY_CHANCE, HARDLY_ANY * min(viewed, listed)):
        such_as = f", such as {example[0][:60]!r} for {example[1][:60]!r}" if is_catalog else ""
        text = f"{where} spells the IDs of {respelt:,} {things} otherwise than [views] does{such_as}."
    elif is_catalog and not both and HARDLY_ANY * min(viewed, listed) > 1:
        text = f"{where}: none of the {listed:,} items that it now has is in [views]."
    else:
        return
    confirmations.require(Finding(text, ["ids", identity]), "IDs are text: export them as [views] has them.")
