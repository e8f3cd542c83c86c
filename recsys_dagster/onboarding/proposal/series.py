"""Propose which items are episodes of one show, and their order."""

from recsys_dagster.onboarding.proposal.answers import Answers, Keys
from recsys_dagster.onboarding.proposal.joins import placeholders
from recsys_dagster.onboarding.proposal.names import named
from recsys_dagster.onboarding.proposal.tables import MOSTLY, Column, Keyed


def series_keys(items: Keyed, answers: Answers) -> Keys:
    """Return `series` and `episode_order`. Books name a series too, so a name without an order is asked about."""
    ordinal = [one for one in items.others if _is_ordinal(one)]
    order = [one.name for role in ("season", "episode") for one in named(ordinal, role)[:1]]
    if "items.series" in answers:
        return {"episode_order": order if answers["items.series"] else []}
    sure = [one for one in named(items.others, "series") if _is_shared(items, one)]
    groups = sure or [one for one in named(items.others, "maybe_series") if _is_shared(items, one)]
    if groups and (sure or order) and not placeholders(groups[0]):
        return {"series": groups[0].name, "episode_order": order}
    if len(items.key) > 1:  # one title, sold in several ways
        return {"series": items.key[0].name}
    if groups or len(order) > 1:
        cause = (
            f"{' and '.join(order)} in {items.table.name} number episodes, but no column names their show."
        )
        if groups:
            cause = f"{groups[0].name} in {items.table.name} groups items ({groups[0].examples})."
            cause += " An item that is in no group needs an empty cell there." * bool(placeholders(groups[0]))
        raise answers.ask(
            cause,
            {
                "To list each group once": [f"items.series={groups[0].name if groups else 'COLUMN'}"],
                "To list its items separately": ["items.series="],
            },
        )
    return {}


def _is_ordinal(column: Column) -> bool:
    """A number, or a label such as S02E05."""
    is_label = column.length < 12 and all(any(map(str.isdigit, value)) for value in column.common)
    return column.numbers > MOSTLY or is_label


def _is_shared(items: Keyed, column: Column) -> bool:
    sql = f"""
        select count(distinct {items.key[0].sql}) > count(distinct {column.sql})
        from {items.table.relation} where {column.sql} is not null"""
    is_flag = column.flags == 1 and column.numbers < 1
    return not is_flag and (column.distinct > 1 or column.full < 1) and bool(items.table.value(sql))
