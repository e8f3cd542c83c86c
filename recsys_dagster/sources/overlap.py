"""Whether the IDs in the views are those of the catalogue and of the users."""

from recsys_dagster.errors import UserError
from recsys_dagster.packaged import query
from recsys_dagster.sources.confirmations import Confirmations, Finding
from recsys_dagster.store import Build, Connection

FEW, HARDLY_ANY = 0.5, 0.02
BY_CHANCE = 3


def examples(db: Connection, key: str, table: str, other: str) -> str:
    """Return a few IDs that `table` has and `other` lacks."""
    rows = db.execute(
        f"select distinct {key} from {table} anti join {other} using ({key}) order by 1 limit 3"
    )
    return ", ".join(repr(text[:60]) for (text,) in rows.fetchall()) or "none"


def compare_with_views(build: Build, confirmations: Confirmations) -> None:
    """Say when few viewed IDs are in the table being built, and stop when it cannot be the same items."""
    table, is_catalog = build.asset, build.asset == "catalog"
    key, heading, things = (
        ("item_id", "[items]", "viewed items") if is_catalog else ("user_id", "[users]", "viewers")
    )
    sql = query("sources/overlap").format(key=key, table=table)
    viewed, listed, both = build.db.execute(sql).fetchall()[0]
    build.figures(**{f"{things} not found": viewed - both})
    if not is_catalog or both >= HARDLY_ANY * min(viewed, listed):
        _refuse_respelt(build, confirmations, key, heading, things)
    if both >= FEW * viewed:
        return
    message = f"Only {both:,} of the {viewed:,} {things} are in {heading}. IDs are text, so 007 is not 7."
    if is_catalog:  # users' IDs stay out of anything that Dagster stores
        message += (
            f" Only in [views] item: {examples(build.db, key, 'views', table)}."
            f" Only in [items] key: {examples(build.db, key, table, 'views')}."
        )
        if both < HARDLY_ANY * min(viewed, listed):
            raise UserError(message)
    build.about.facts["mismatch"] = message
    build.note(message)


def _refuse_respelt(build: Build, confirmations: Confirmations, key: str, heading: str, things: str) -> None:
    """Under another ID a title counts as unseen, and a viewer as new, even if older dumps had it right."""
    sql = query("sources/respelt_ids").format(key=key, table=build.asset)
    viewed, listed, both, respelt, example, identity = build.db.execute(sql).fetchall()[0]
    is_catalog = build.asset == "catalog"
    section = build.project.items if is_catalog else build.project.users
    where = f"{heading} {section.path if section else ''}"
    if respelt > max(BY_CHANCE, HARDLY_ANY * min(viewed, listed)):
        such_as = f", such as {example[0][:60]!r} for {example[1][:60]!r}" if is_catalog else ""
        text = f"{where} spells the IDs of {respelt:,} {things} otherwise than [views] does{such_as}."
    elif is_catalog and not both and HARDLY_ANY * min(viewed, listed) > 1:
        text = f"{where}: none of the {listed:,} items that it now has is in [views]."
    else:
        return
    confirmations.require(Finding(text, ["ids", identity]), "IDs are text: export them as [views] has them.")
