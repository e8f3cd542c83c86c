"""Propose which items are on offer."""

from recsys_dagster.onboarding.proposal.answers import Answers, Keys
from recsys_dagster.onboarding.proposal.conditions import NO, YES, among, matching, none_of, setting, sql_name
from recsys_dagster.onboarding.proposal.names import named, snake_case
from recsys_dagster.onboarding.proposal.tables import MOSTLY, Column, Keyed

# Values, in snake case.
ON_OFFER = "active|live|publish(ed)?|available|public|visible|enabled|online|(in|low)_?stock|released|approved|listed"
OFF_OFFER = (
    "draft|archived?|inactive|deleted|removed|hidden|private|unpublished|expired|unavailable|not_available"
    "|discontinued|withdrawn|retired|out_?of_?stock|sold_out|pending.*|(in_)?review|coming_soon|scheduled|disabled"
    "|blocked|banned|rejected|suspended|trash(ed)?|offline|unlisted|upcoming|future|taken_?down|embargoed"
    "|rumou?red|planned|(in|post)_production|not_yet_.*|cancell?ed"
)
ON_AIR = "ended|returning.*|continuing|running|ongoing|completed|finished.*|(currently_)?airing|(on_)?hiatus"
FEWEST_ON_OFFER = 0.3  # is_live may mark broadcasts, and a stock of 0 a shop that counts none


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
        return f"coalesce(try_cast({sql_name(column)} as double), 1) > 0" if is_counted else None
    on_air = matching(column.common, ON_AIR)
    here = matching(column.common, f"{ON_OFFER}|{YES}") + on_air
    here += matching(column.common, "cancell?ed") if on_air else []
    is_known = {*column.common} <= {*here, *matching(column.common, f"{OFF_OFFER}|{NO}"), "-1"}
    is_usual = sum(column.common[value] for value in here) >= FEWEST_ON_OFFER * column.filled
    test = f"{sql_name(column)} is true" if column.flags == 1 else among(column, here)
    return test if is_known and is_usual and column.full > MOSTLY else None


def availability(items: Keyed, answers: Answers) -> Keys:
    """Return `exclude_if` and `eligible_if`."""
    gone = [one for one in named(items.others, "gone") if one.times < MOSTLY]
    keys: Keys = {"exclude_if": [one.name for one in gone if one.flags > 0.5]}
    if "items.eligible_if" in answers:
        return keys
    tests = [f"{sql_name(one)} is null" for one in named(items.others, "gone_since") if one.full < 1]
    for one in named(items.others, "kind"):
        if extras := one.has_few_values and matching(one.common, "trailers?|teasers?"):
            tests.append(none_of(one, extras))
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
                "To say which may": [setting("items.eligible_if", *tests, among(one, ["value"]))],
                "If it is no rule": [setting("items.eligible_if", *tests)],
            },
        )
    return keys | {"eligible_if": " and ".join(dict.fromkeys(tests)) or None}
