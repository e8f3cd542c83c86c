"""A user's history and list."""

from collections.abc import Iterator

from recsys_dagster.cli.show.lookup import Lookup, Row
from recsys_dagster.cli.show.page import shelves_of
from recsys_dagster.cli.show.ranking import Ranking
from recsys_dagster.cli.text import indented, plain, table
from recsys_dagster.sources.grades import GRADE_NAMES


def user_page(lookup: Lookup, user_id: str, history_rows: int) -> Iterator[str]:
    user = lookup.user(user_id)
    yield from heading(lookup, user)
    if user.get("profile"):
        yield f"\nProfile\n{indented(user['profile'])}"
    if lookup.project.views:
        yield from _history(lookup, lookup.history(user), history_rows)

    if "shelves" in lookup.tables.assets and lookup.project.shelves:
        yield "\nHome page, before pins and quotas"
        yield from shelves_of(lookup.tables, user_id)

    ranking = Ranking(lookup, user)
    if not ranking.listed:
        yield "\nThe list is empty: this user may play no title that they have not seen."
        return
    yield f"\nList, in the order of {ranking.simple_order or 'the ranker'}"
    if ranking.simple_order and (gate := ranking.ranker.gate):
        yield gate.reason
    yield table(ranking.listed, ["rank", *_identity(lookup), "score", "reason"])
    yield "\nEvidence: each route's rank, and the largest effects on the score beside the average candidate's"
    evidence = [
        {
            "rank": row["rank"],
            "found by": ranking.routes(row["series"]),
            "features: effect, name (value)": ranking.contributions(row["series"]),
        }
        for row in ranking.listed
    ]
    yield table(evidence, list(evidence[0]))


def heading(lookup: Lookup, user: Row) -> Iterator[str]:
    items, traits = lookup.project.items, ""
    if items and items.min_age:
        traits += f", age {'unknown' if user['age'] is None else user['age']}"
    if items and items.offer:
        traits += f", offers {'unknown' if user['offers'] is None else plain(user['offers']) or 'none'}"
    if lookup.project.users and lookup.project.users.region:
        traits += f", region {plain(user.get('region')) or 'unknown'}"
    yield f"User {plain(user['user_id'])} at {lookup.tables.cutoff}{traits}"
    if not lookup.is_current:
        yield (
            "The data, the project file or the installed version has changed since these lists were built, "
            f"so this page may be incomplete or out of step. Run `recsys run --cutoff {lookup.tables.cutoff}`."
        )


def _identity(lookup: Lookup) -> list[str]:
    items = lookup.project.items
    has_shows = items and items.series and items.series not in items.key
    return ["series", "item_id", "title"] if has_shows else ["item_id", "title"]


def _history(lookup: Lookup, history: list[Row], most: int) -> Iterator[str]:
    if not history:
        yield "\nHistory: no views."
        return
    shown = f"the newest {most} of {len(history):,}" if len(history) > most else "newest first"
    yield f"\nHistory, {shown}"
    columns = ["first_viewed", *["last_viewed", "days"] * lookup.project.ranking.repeats, *_identity(lookup)]
    rows = [row | {"grade": f"{row['grade']} {GRADE_NAMES[row['grade']]}"} for row in history[:most]]
    yield table(rows, columns + ["grade"] * lookup.project.is_graded)
