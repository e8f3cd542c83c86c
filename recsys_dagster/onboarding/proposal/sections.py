"""Give the remaining columns of each source their roles."""

import re
from collections.abc import Iterable

from recsys_dagster.onboarding.proposal.ages import age_rule
from recsys_dagster.onboarding.proposal.answers import Answers, Keys
from recsys_dagster.onboarding.proposal.availability import availability, status_columns
from recsys_dagster.onboarding.proposal.cards import card_columns, has_words, public_columns
from recsys_dagster.onboarding.proposal.casting import Cast
from recsys_dagster.onboarding.proposal.feedback import rating_keys, watched_keys
from recsys_dagster.onboarding.proposal.names import first_named, named, snake_case
from recsys_dagster.onboarding.proposal.ratings import rating_columns, user_columns
from recsys_dagster.onboarding.proposal.real_views import views_keys
from recsys_dagster.onboarding.proposal.regions import region_columns, region_rule, window
from recsys_dagster.onboarding.proposal.separators import separators
from recsys_dagster.onboarding.proposal.series import series_keys
from recsys_dagster.onboarding.proposal.tables import MOSTLY, Column, Keyed, Log, Surveyed

RULE_KEYS = ("min_age", "region", "offer", "exclude_if", "available_from", "available_until", "age", "offers")


def source_sections(cast: Cast, answers: Answers) -> dict[str, Keys]:
    """Return the keys of each source, or ask about a column that looks like a rule."""
    _ask_about_stray_rules(cast, answers)
    sections: dict[str, Keys] = {}
    if cast.views:
        sections["views"] = _log(cast.views, answers, is_views=True)
    if cast.items:
        sections["items"] = _items(cast.items, cast, answers)
    if cast.views:
        duration = answers.get("items.duration", sections.get("items", {}).get("duration"))
        watched = watched_keys(cast.views, cast.items, duration, answers)
        sections["views"] |= (
            views_keys(cast.views, answers, bool(watched)) | rating_keys(cast.views, answers) | watched
        )
    if cast.rights:
        sections["rights"] = _keyed(cast.rights, "item", answers) | window(cast.rights, "rights", answers)
    if cast.users:
        sections["users"] = _users(cast.users, cast, answers)
    if cast.impressions:
        sections["impressions"] = _log(cast.impressions, answers, is_views=False)
    ages = dict(zip(("items", "users"), age_rule(cast.items, cast.users, answers), strict=True))
    for name, keys in [*ages.items(), *region_rule(cast.items, cast.rights, cast.users, answers).items()]:
        for key, value in keys.items():
            sections[name][key] = sections[name].get(key, []) + value if isinstance(value, list) else value
    return sections


def _ask_about_stray_rules(cast: Cast, answers: Answers) -> None:
    """A rule in a file that has no role would bind nothing."""
    if "items.path" in answers:
        return
    tables = list(cast.unused)
    if cast.views and not cast.items and (cast.users or named(cast.views.table.columns, "age", "kids")):
        tables.append(cast.views.table)
    for table in tables:
        rules = named(table.columns, "min_age", "max_rating", "kids", "rights_region")
        if cast.items and table.find(cast.items.key[0].name) and not named(table.columns, "user"):
            rules += named(table.columns, "here", "gone", "stock", "available_until")
        if rules:
            choices = {
                "If it is the catalogue": [f"items.path={table.pattern(answers.folder)}", "items.key=COLUMN"]
            }
            own = cast.items.table.pattern(answers.folder) if cast.items else ""
            raise answers.ask(
                f"{rules[0].name} in {table.name} looks like a rule, but rules are read only from the catalogue "
                "and the table of users. Export the column in one of those.",
                (choices if table in cast.unused else {}) | {"To go without it": [f"items.path={own}"]},
            )


def _names(columns: Iterable[Column]) -> list[str]:
    return [column.name for column in columns]


def _key(columns: list[Column]) -> str | list[str]:
    return _names(columns) if len(columns) > 1 else columns[0].name


def _files(table: Surveyed, answers: Answers, times: list[Column], grows: bool = False) -> Keys:
    return {
        "path": table.pattern(answers.folder, grows),
        **table.reading,
        "timezone": "UTC"
        if any(re.search(r"(^|_)(utc|gmt)", snake_case(one.name)) for one in times)
        else None,
        "time_format": next((one.time_format for one in times if one.time_format), None),
    }


def _log(log: Log, answers: Answers, is_views: bool) -> Keys:
    overwritten = is_views and snake_case(log.time.name).startswith("last_")
    if is_views and {"views.time", "views.last_time"} & {*answers}:
        overwritten = bool(answers.get("views.last_time"))
    context = ("device",) if is_views else ("position", "surface", "device")
    flat = [one for one in log.table.columns if one.nested < 0.5]
    return {
        **_files(log.table, answers, [log.time], grows=True),
        "user": log.user.name,
        "item": _key(log.item),
        "last_time" if overwritten else "time": log.time.name,
        **{role: first_named(flat, role) for role in context},
    }


def _keyed(source: Keyed, key: str, answers: Answers) -> Keys:
    times = [one for one in source.others if one.times > MOSTLY]
    return {
        **_files(source.table, answers, times),
        key: _key(source.key),
        "snapshot": first_named(times, "snapshot"),
    }


def _answered_rules(source: Keyed, section: str, answers: Answers) -> list[Column]:
    condition = answers.get(f"{section}.eligible_if") or ""
    tested = [one for one in source.others if re.search(rf"(?<!\w){re.escape(one.name)}(?!\w)", condition)]
    return tested + source.table.find(
        *(name for key in RULE_KEYS for name in answers.names(f"{section}.{key}"))
    )


def _items(items: Keyed, cast: Cast, answers: Answers) -> Keys:
    columns = [one for one in items.table.columns if one is not items.key[0]]
    numbers = [one for one in columns if one.numbers > MOSTLY]
    ruled = [
        *named(columns, "offer", "gone", "stock", "series", "blocked_region", "available_until"),
        *rating_columns(items, {}),
        *status_columns(items),
        *region_columns(items, cast.users),
        *_answered_rules(items, "items", answers),
    ]
    public = public_columns(items, cast, ruled)
    texts, genres, people = card_columns(public), named(public, "genre")[:1], named(public, "people")
    titles = [
        one for one in [*public, *filter(has_words, items.key)] if one.is_text and one not in genres + people
    ]
    title = first_named(titles, "title") or next(
        (one.name for one in texts if one.length < 80 and one.distinct > MOSTLY * one.filled), None
    )
    genres = items.table.find(*answers.names("items.genre")) if "items.genre" in answers else genres
    people = items.table.find(*answers.names("items.people")) if "items.people" in answers else people
    offer = next(iter(items.table.find(*answers.names("items.offer")) or named(columns, "offer")), None)
    offer = None if answers.get("items.offer", "") is None else offer
    return {
        **_keyed(items, "key", answers),
        "title": title,
        "card": [name for name in _names(texts) if name != answers.get("items.title", title)],
        "genre": next(iter(_names(genres)), None),
        "people": _names(people),
        "separators": separators(items.table, genres, people),
        "released": first_named([one for one in columns if one.times > MOSTLY] + numbers, "released"),
        "duration": first_named(numbers, "duration"),
        "vectors": _names(one for one in columns if one.vectors > MOSTLY),
        **series_keys(items, answers),
        **window(items, "items", answers),
        **availability(items, answers),
        "offer": offer and offer.name,
        "offer_order": offer and _offer_order(items.table, offer),
    }


def _offer_order(table: Surveyed, offer: Column) -> list[str]:
    """Users of unknown offers get the first, so a rental never is."""
    rows = table.db.execute(f"""
        select {offer.sql} as offer from {table.relation} where offer is not null group by offer
        order by regexp_matches(offer, '(?i)tvod|^est$|rent|buy|purchase'), count(*) desc, offer""")
    return [name for (name,) in rows.fetchall()]


def _users(users: Keyed, cast: Cast, answers: Answers) -> Keys:
    """A profile is only for the LLM, which labels when there is no log."""
    ruled = [*named(users.others, "offers"), *user_columns(users), *_answered_rules(users, "users", answers)]
    profile = [] if cast.views else filter(has_words, public_columns(users, cast, ruled))
    return {
        **_keyed(users, "key", answers),
        "offers": first_named(users.others, "offers"),
        "profile": _names(profile),
    }
