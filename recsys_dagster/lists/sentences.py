"""Reasons in words: their kinds, and the project's sentence for each."""

from collections.abc import Iterable, Sequence
from itertools import repeat

import pyarrow as pa

from recsys_dagster.lists.reasons import NO_ROUTE
from recsys_dagster.project import Project
from recsys_dagster.project.page import Reasons
from recsys_dagster.retrieval.routes import Route
from recsys_dagster.store import literal

KIND_OF_SENTENCE = {field.default: kind for kind, field in Reasons.model_fields.items()}


def reason_formats(project: Project, routes: Sequence[Route]) -> pa.Table:
    """Return each route's kind of reason, and its sentence as a format for SQL.

    A team's own sentence has its route's name for a kind.
    """

    def row(code: int, route: str | None, usual: str) -> dict[str, object]:
        kind = KIND_OF_SENTENCE.get(usual)
        sentence = sql_format(getattr(project.reasons, kind) if kind else usual, "viewed", "shared")
        return {"route_code": code, "route": route, "reason_kind": kind or route, "sentence": sentence}

    rows = [row(code, route.name, route.reason) for code, route in enumerate(routes)]
    return pa.Table.from_pylist([*rows, row(NO_ROUTE, None, Route.reason)])


def sql_format(sentence: str, *names: str) -> str:
    """
    >>> sql_format("{a} {b} {c}", "b", "a")
    '{1} {0} {{c}}'
    """
    escaped = sentence.replace("{", "{{").replace("}", "}}")
    for place, name in enumerate(names):
        escaped = escaped.replace(f"{{{{{name}}}}}", f"{{{place}}}")
    return escaped


def reason_replaced(project: Project, **kinds: str) -> str:
    """Return SQL for a REPLACE that gives rows a reason that names nothing: the first kind whose test holds."""

    def column(name: str, values: Iterable[str]) -> str:
        cases = " ".join(
            f"when {test} then {value}" for test, value in zip(kinds.values(), values, strict=False)
        )
        return f"case {cases} else {name} end as {name}"

    said = column("reason", (literal(getattr(project.reasons, kind)) for kind in kinds))
    named = (column(name, repeat("null")) for name in ("reason_series", "reason_item_id", "reason_shared"))
    return ", ".join([said, column("reason_kind", map(literal, kinds)), *named])
