"""Propose which rows of a log are views."""

from recsys_dagster.onboarding.proposal.answers import Answers
from recsys_dagster.onboarding.proposal.conditions import among, matching, none_of, setting, sql_name
from recsys_dagster.onboarding.proposal.joins import placeholders
from recsys_dagster.onboarding.proposal.names import named
from recsys_dagster.onboarding.proposal.tables import MOSTLY, Column, Log

# Values, in snake case.
EXTRA = "trailers?|teasers?|(.*_)(trailer|teaser)|previews?|promo(tional)?s?|hook|recap|bumper|ads?|advert.*"
NOT_REAL = "(wc_)?(test(ing|er)?(_account|_user)?|qa|bot|internal|staging|cancell?ed|refunded|failed|voided)"
NOT_A_VIEW = (
    f"{EXTRA}|(.*_)?(impression|shown|search(ed)?|scroll|hover|paused?|seek|skip(ped)?|heartbeat|ping|error"
    "|buffer(ing)?|session|first_(visit|open)|log_?(in|out)|sign_?(in|up)|identify|removed?|refund(ed)?|return(ed)?"
    "|disliked?|unlike|down|hide|cancel(led)?|(watch|wish|play)?list(ed)?"
    "|promotion|engagement|trailer|preview|ad)(_.*)?"
)
A_VIEW = (
    "(.*_)?((page|screen|detail)?view|play|watch|read|listen|click|select|open|stream|start|stop|resum|progress"
    "|complet|finish|scrobble|download|purchas|buy|bought|order|transaction|rent|borrow|loan|checkout"
    "|(addto)?cart|added|like|love|favou?rite|star|rat(e|ing)|review|share|bookmark|follow|comment)[a-z]*(_.*)?"
)
NOTICEABLE = 0.02


def views_condition(log: Log, answers: Answers) -> str | None:
    """Leave out guests, events without an item, trailers, test accounts, returns, and what is not a view."""
    if "views.where" in answers:
        return None
    table, item = log.table, log.item[0]
    spare = [one for one in table.columns if one not in (log.user, log.time, *log.item)]
    tests = [f"{sql_name(one)} is not null" for one in (log.user, item) if one.full < 1 - NOTICEABLE]
    if guests := placeholders(log.user):
        tests.append(none_of(log.user, guests))
    for one in named(spare, "quantity"):
        if table.value(f"select bool_or(try_cast({one.sql} as double) < 0) from {table.relation}"):
            tests.append(f"try_cast({sql_name(one)} as double) > 0")
    events = [one for one in named(spare, "event") if one.distinct > 1][:1]
    for one in (one for one in spare if one.has_few_values and one not in events):
        if named([one], "not_a_view") and one.flags > MOSTLY:
            tests.append(f"{sql_name(one)} is not true")
        elif unwanted := _unwanted(one):
            tests.append(none_of(one, unwanted))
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
                    "To list those that are": [setting("views.where", *tests, among(one, [*views, "value"]))],
                    "To count them all": [setting("views.where", *tests)],
                },
            )
        tests += [among(one, views)] if others else []
    return " and ".join(tests) or None


def _unwanted(column: Column) -> list[str]:
    """Return the values by which a column marks a row as no real view."""
    if named([column], "extra_kind"):
        return list(column.common)
    if column.distinct > 10 or named([column], "title", "genre", "surface"):
        return []
    return matching(
        column.common,
        f"{EXTRA}|{NOT_REAL}|impression|search" if named([column], "kind") else "trailer|teaser|impression",
    )
