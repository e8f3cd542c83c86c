"""Why an item is, or is not, in a user's list."""

from collections.abc import Iterator

from recsys_dagster.cli.show.item import broken_rule
from recsys_dagster.cli.show.lookup import Lookup, Row, label
from recsys_dagster.cli.show.ranking import Ranking
from recsys_dagster.cli.show.user import heading
from recsys_dagster.cli.text import plain
from recsys_dagster.dataset.barred import last_rested_day
from recsys_dagster.sources.grades import DISLIKED, LEFT


def why_not_page(lookup: Lookup, user_id: str, name: str) -> Iterator[str]:
    user = lookup.user(user_id)
    items = lookup.items(name, user)
    series = items[0]["series"] if items else name
    views = [view for view in lookup.history(user) if name in view["items"] or series == view["series"]]
    if not items and not views:
        raise lookup.unknown_item(name)
    yield from heading(lookup, user)
    yield f"Item {label(items[0]) if items else plain(name)}\n"

    if views:
        sentence, is_barred = _past(lookup, views[-1])
        yield sentence
        if is_barred or not items:
            return
    barred = {item["item_id"]: rule for item in items if (rule := _barring_rule(lookup, user, item))}
    for item_id, rule in barred.items():
        if name in (item_id, series) or len(barred) == len(items):
            yield f"Ineligible: {plain(item_id)} {rule}."
    if len(barred) < len(items):
        yield from _journey(Ranking(lookup, user), series, name)


def _past(lookup: Lookup, past: Row) -> tuple[str, bool]:
    """Say what the user did with the title, and whether that bars it."""
    project, item = lookup.project, plain(past["item_id"])
    if past["grade"] == DISLIKED:
        return "Disliked, so it is never listed.", True
    if past["grade"] == LEFT:
        return (
            f"Started on {past['first_viewed']} as {item} and left early, so it may be listed again.",
            False,
        )
    if not project.ranking.repeats:
        return f"Seen: first viewed on {past['first_viewed']} as {item}, so it is never listed.", True
    viewed = f"on {past['days']:,} day{'s' * (past['days'] > 1)}, last on {past['last_viewed']}"
    if past["last_viewed"] > last_rested_day(project, lookup.tables.cutoff):
        return f"Resting: viewed {viewed}, and [ranking] rest_days is {project.ranking.rest_days}.", True
    return f"Viewed {viewed}. It may be listed again.", False


def _barring_rule(lookup: Lookup, user: Row, item: Row) -> str | None:
    if item["rule"]:
        return broken_rule(item)
    [passes] = lookup.rows(
        """select may_play($age::integer, $offers, 0, $offer::text) as offer,
                  may_play($age::integer, [$offer::text], $min_age, $offer::text) as age""",
        **{name: user[name] for name in ("age", "offers")},
        **{name: item[name] for name in ("min_age", "offer")},
    )
    if not passes["offer"]:
        held = "unknown" if user["offers"] is None else plain(user["offers"]) or "none"
        return f"has the offer {plain(item['offer']) or 'unknown'}, and this user's offers are {held}"
    if not passes["age"]:
        age = "unknown" if user["age"] is None else user["age"]
        return f"has a minimum age of {item['min_age']}, and this user's age is {age}"
    return None


def _journey(ranking: Ranking, series: str, name: str) -> Iterator[str]:
    """Follow a title that the user may get through retrieval, the ranker and the re-ranker."""
    count, size = len(ranking.candidates), len(ranking.listed)
    if series not in ranking.candidates:
        yield f"Not retrieved: the user may get the title, but no route put it among the {count} candidates."
        return
    place, offered = ranking.place(series), ranking.candidates[series]["item_id"]
    if name not in (series, offered):
        yield f"The title competes as {plain(offered)}, the first of its items that this user may play."
    if not place:
        yield f"Ranked below the list: one of {count} candidates, and the list holds {size}."
    elif place["rank"] <= size:
        yield f"Listed at rank {place['rank']}: {plain(place['reason'])}"
    else:
        yield f"Ranked {place['rank']} of {count} candidates, and the list holds {size}."
        yield f"Its score is {plain(place['score'])}, and the last listed has {plain(ranking.listed[-1]['score'])}."
        if place["ranker_rank"] <= size:
            cause = (
                f"lists follow {ranking.simple_order}"
                if ranking.simple_order
                else "[ranking] genre_lean, discovery, fatigue or max_per_genre moved it"
            )
            yield f"The ranker put it at {place['ranker_rank']}, but {cause}."
    yield f"Found by: {ranking.routes(series)}"
    if contributions := ranking.contributions(series):
        yield f"Features: {contributions}"
