"""Propose which rows of a log count, and the grade of each kind of event."""

from recsys_dagster.onboarding.proposal.answers import Answers, Keys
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
ACTION_GRADES = {
    -1: "(.*_)?(disliked?|thumbs?_down|down_?voted?|not_interested|hide|hated?)",
    0: "(.*_)?skip(ped)?",
    3: "(.*_)?(liked?|loved?|favou?rited?|starred|thumbs?_up|up_?voted?|purchased?|buy|bought|order(ed)?|transaction)",
    2: "(.*_)?(completed?|finish(ed)?|(addto)?cart|shared?|bookmark(ed)?)",
}
PROGRESS = "(.*_)?(heartbeat|ping|paused?)"
NOTICEABLE = 0.02


def views_keys(log: Log, answers: Answers, has_watched: bool) -> Keys:
    """Return `where`, and `action` with `actions` if the log's kinds of event differ in grade."""
    spare = [one for one in log.table.columns if one not in (log.user, log.time, *log.item)]
    answered = log.table.find(*answers.names("views.action"))
    event = next(iter(answered or [one for one in named(spare, "event") if one.distinct > 1]), None)
    if "views.where" in answers and not answered:
        return {}
    tests = _tests(log, spare, event)
    if not event or answers.get("views.actions"):
        return {"where": " and ".join(tests) or None, "action": event and event.name}
    filled = f"{log.item[0].sql} || {event.sql} is not null"
    kinds = sorted(
        log.table.value(f"select list(distinct {event.sql}) from {log.table.relation} where {filled}") or []
    )
    others = matching(kinds, f"{NOT_A_VIEW}|{NOT_REAL}")
    views = [kind for kind in matching(kinds, f"{A_VIEW}|full") if kind not in others]
    actions = _actions(kinds, views, others, has_watched)
    if not answered and ("views.action" in answers or len({*actions.values()}) < 2):
        actions = {}
    kept = [*actions] or views
    unknown = [kind for kind in kinds if kind not in kept + others] or ([] if kept else kinds)
    if unknown and "views.where" not in answers:
        raise answers.ask(
            f"{event.name} in {log.table.name} says what happened, but not which of these are views: "
            f"{', '.join(map(repr, unknown[:20]))}.",
            {
                "To list those that are": [setting("views.where", *tests, among(event, [*views, "value"]))],
                "To count them all": [setting("views.where", *tests)],
            },
        )
    tests += [among(event, kept)] if len(kept) < len(kinds) else []
    return {
        "where": " and ".join(tests) or None,
        "action": event.name if actions else None,
        "actions": actions,
    }


def _tests(log: Log, spare: list[Column], event: Column | None) -> list[str]:
    """Leave out guests, events without an item, trailers, test accounts and returns."""
    table = log.table
    tests = [f"{sql_name(one)} is not null" for one in (log.user, log.item[0]) if one.full < 1 - NOTICEABLE]
    if guests := placeholders(log.user):
        tests.append(none_of(log.user, guests))
    for one in named(spare, "quantity"):
        if table.value(f"select bool_or(try_cast({one.sql} as double) < 0) from {table.relation}"):
            tests.append(f"try_cast({sql_name(one)} as double) > 0")
    for one in (one for one in spare if one.has_few_values and one is not event):
        if named([one], "not_a_view") and one.flags > MOSTLY:
            tests.append(f"{sql_name(one)} is not true")
        elif unwanted := _unwanted(one):
            tests.append(none_of(one, unwanted))
    return tests


def _actions(kinds: list[str], views: list[str], others: list[str], has_watched: bool) -> dict[str, int]:
    """Where the log says how much was watched, a plain play is grade 0, and that decides."""
    plain = [*views, *matching(kinds, PROGRESS)] if has_watched else views
    actions = dict.fromkeys(plain, 0 if has_watched else 1)
    extras = matching(kinds, "(.*_)?(trailer|teaser|preview|ad|intro|credits)(_.*)?")
    for grade, words in reversed(ACTION_GRADES.items()):
        fitting = [kind for kind in matching(kinds, words) if kind not in extras]
        actions |= {kind: grade for kind in fitting if grade <= 0 or kind not in others}
    return dict(sorted(actions.items()))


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
