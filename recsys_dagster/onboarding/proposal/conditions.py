"""Propose which rows count: the views of a log, and the items that are on offer."""

import re
from collections.abc import Iterable

from recsys_dagster.onboarding.proposal.answers import Answers, Keys
from recsys_dagster.onboarding.proposal.joins import placeholders
from recsys_dagster.onboarding.proposal.names import named, snake_case
from recsys_dagster.onboarding.proposal.tables import MOSTLY, Column, Keyed, Log
from recsys_dagster.store import identifier, literal

# Values, in snake case.
YES, NO = "true|t|yes|y|1|1_0", "false|f|no|n|0|0_0"
ON_OFFER = "active|live|publish(ed)?|available|public|visible|enabled|online|(in|low)_?stock|released|approved|listed"
OFF_OFFER = (
    "draft|archived?|inactive|deleted|removed|hidden|private|unpublished|expired|unavailable|not_available"
    "|discontinued|withdrawn|retired|out_?of_?stock|sold_out|pending.*|(in_)?review|coming_soon|scheduled|disabled"
    "|blocked|banned|rejected|suspended|trash(ed)?|offline|unlisted|upcoming|future|taken_?down|embargoed"
    "|rumou?red|planned|(in|post)_production|not_yet_.*|cancell?ed"
)
ON_AIR = "ended|returning.*|continuing|running|ongoing|completed|finished.*|(currently_)?airing|(on_)?hiatus"
EXTRA = "trailers?|teasers?|(.*_)(trailer|teaser)|previews?|promo(tional)?s?|hook|recap|bumper|ads?|advert.*"
NOT_REAL = "(wc_)?(test(ing|er)?(_account|_user)?|qa|bot|internal|staging|cancell?ed|refunded|failed|voided)"
NOT_A_VIEW = (
    f"{EXTRA}|(.*_)?(impression|shown|search(ed)?|scroll|hover|pause[d]?|seek|skip(ped)?|heartbeat|ping|error"
    "|buffer(ing)?|session|first_(visit|open)|log_?(in|out)|sign_?(in|up)|identify|remove[d]?|refund(ed)?|return(ed)?|dislike[d]?"
    "|unlike|down|hide|cancel(led)?|list|watchlist|wishlist(ed)?|promotion|engagement|trailer|preview|ad)(_.*)?"
)
A_VIEW = (
    "(.*_)?((page|screen|detail)?view|play|watch|read|listen|click|select|open|stream|start|stop|resum|progress"
    "|complet|finish|scrobble|download|purchas|buy|bought|order|transaction|rent|borrow|loan|checkout|(addto)?cart|added"
    "|like|love|favou?rite|star|rat(e|ing)|review|share|bookmark|follow|comment)[a-z]*(_.*)?"
)
NOTICEABLE = 0.02
FEWEST_ON_OFFER = 0.3  # is_live may mark broadcasts, and a stock of 0 a shop that counts none


def matching(values: Iterable[str], words: str) -> list[str]:
    """-1 is no flag, although its digit is."""
    return [one for one in values if one[0] != "-" and re.fullmatch(words, snake_case(one))]


def _among(column: Column, values: Iterable[str]) -> str:
    listed = ", ".join(map(literal, sorted({value.lower() for value in values})))
    return f"lower({_name(column)}::text) in ({listed})"


def _none_of(column: Column, values: Iterable[str]) -> str:
    return f"({_among(column, values)}) is not true"


def _name(column: Column) -> str:
    """A name with an underscore is no word of SQL, and reads better bare."""
    return (
        column.name
        if re.fullmatch(r"(?!current_)[a-z]+(_[a-z0-9]+)+", column.name)
        else identifier(column.name)
    )


def views_condition(log: Log, answers: Answers) -> str | None:
    """Leave out guests, events without an item, trailers, test accounts, returns, and what is not a view."""
    if "views.where" in answers:
        return None
    table, item = log.table, log.item[0]
    spare = [one for one in table.columns if one not in (log.user, log.time, *log.item)]
    tests = [f"{_name(one)} is not null" for one in (log.user, item) if one.full < 1 - NOTICEABLE]
    if guests := placeholders(log.user):
        tests.append(_none_of(log.user, guests))
    for one in named(spare, "quantity"):
        if table.value(f"select bool_or(try_cast({one.sql} as double) < 0) from {table.relation}"):
            tests.append(f"try_cast({_name(one)} as double) > 0")
    events = [one for one in named(spare, "event") if one.distinct > 1][:1]
    for one in (one for one in spare if one.has_few_values and one not in events):
        if unwanted := _unwanted(one):
            tests.append(_none_of(one, unwanted))
    for one in events:
        sql = (
            f"select list(distinct {one.sql}) from {table.relation} where {item.sql} || {one.sql} is not null"
        )
        kinds = sorted(table.value(sql) or [])
        others = matching(kinds, f"{NOT_A_VIEW}|{NOT_REAL}")
        views = [kind for kind in matching(kinds, f"{A_VIEW}|full") if kind not in others]
        if unknown := [kind for kind in kinds if kind not in views + others] or ([] if views else kinds):
            raise answers.ask(
                f"{one.name} in {table.name} says what happened, but not which of these are views: "
                f"{', '.join(map(repr, unknown[:20]))}.",
                {
                    "To list those that are": [
                        _setting("views.where", *tests, _among(one, [*views, "value"]))
                    ],
                    "To count them all": [_setting("views.where", *tests)],
                },
            )
        tests += [_among(one, views)] if others else []
    return " and ".join(tests) or None


def _unwanted(column: Column) -> list[str]:
    """Return the values by which a column marks a row as no real view."""
    if named([column], "not_a_view") and column.flags > MOSTLY:
        return matching(column.common, YES) or (["true"] if "false" in column.common else [])
    if named([column], "extra_kind"):
        return list(column.common)
    if column.distinct > 10 or named([column], "title", "genre", "surface"):
        return []
    return matching(
        column.common,
        f"{EXTRA}|{NOT_REAL}|impression|search" if named([column], "kind") else "trailer|teaser|impression",
    )


def _setting(key: str, *tests: str) -> str:
    return f"{key}={' and '.join(tests)}"


def status_columns(items: Keyed) -> list[Column]:
    """Return the columns that say whether an item is on offer, by name or by their values."""
    few = [one for one in items.others if one.has_few_values and one.times < MOSTLY]
    told = [one for one in named(few, "here", "status") if one.numbers < MOSTLY or one.distinct < 6]
    told = [one for one in told if not matching(one.common, ON_AIR) or _is_withheld(one)]
    told = [one for one in told if snake_case(one.name) != "state" or matching(one.common, ON_OFFER)]
    seen = [
        one
        for one in few
        if _is_withheld(one)
        and len(matching(one.common, f"{ON_OFFER}|{OFF_OFFER}")) >= max(2, one.distinct / 2)
    ]
    return list(dict.fromkeys(told + seen))


def _is_withheld(column: Column) -> bool:
    """A show that was cancelled can still be watched."""
    return len(matching(column.common, OFF_OFFER)) > len(matching(column.common, "cancell?ed"))


def _on_offer(column: Column) -> str | None:
    """Return the test that a status or a stock stands for, if its values leave no doubt."""
    if named([column], "stock") and column.numbers > MOSTLY:
        sold_out = sum(column.common[value] for value in matching(column.common, NO)) / column.filled
        is_counted = 1 - sold_out >= FEWEST_ON_OFFER
        return f"coalesce(try_cast({_name(column)} as double), 1) > 0" if is_counted else None
    on_air = matching(column.common, ON_AIR)
    here = matching(column.common, f"{ON_OFFER}|{YES}") + on_air
    here += matching(column.common, "cancell?ed") if on_air else []
    is_known = {*column.common} <= {*here, *matching(column.common, f"{OFF_OFFER}|{NO}"), "-1"}
    is_usual = sum(column.common[value] for value in here) >= FEWEST_ON_OFFER * column.filled
    return _among(column, here) if is_known and is_usual and column.full > MOSTLY else None


def availability(items: Keyed, answers: Answers) -> Keys:
    """Return `exclude_if` and `eligible_if`."""
    gone = [one for one in named(items.others, "gone") if one.times < MOSTLY]
    keys: Keys = {"exclude_if": [one.name for one in gone if one.flags > 0.5]}
    if "items.eligible_if" in answers:
        return keys
    tests = [f"{_name(one)} is null" for one in named(items.others, "gone_since") if one.full < 1]
    for one in named(items.others, "kind"):
        if extras := one.has_few_values and matching(one.common, "trailers?|teasers?"):
            tests.append(_none_of(one, extras))
    unclear = [one for one in gone if one.flags <= 0.5]
    for one in dict.fromkeys(status_columns(items) + named(items.others, "stock")):
        if test := _on_offer(one):
            tests.append(test)
        elif one.distinct > 1 or one.full <= MOSTLY or matching(one.common, f"{OFF_OFFER}|{NO}"):
            unclear.append(one)
    for one in unclear:
        gaps = f", and is empty in {1 - one.full:.0%} of the rows" * (one.full <= MOSTLY)
        raise answers.ask(
            f"{one.name} in {items.table.name} seems to say which items may be listed. It holds {one.examples}{gaps}.",
            {
                "To say which may": [_setting("items.eligible_if", *tests, _among(one, ["value"]))],
                "If it is no rule": [_setting("items.eligible_if", *tests)],
            },
        )
    return keys | {"eligible_if": " and ".join(dict.fromkeys(tests)) or None}
