"""A user's SQL condition on a source's own columns.

Text files have no types, so each mention of a column takes the type that its place in the condition asks
for: a flag in `NOT is_test`, a number in `seconds >= 30`. Every format is then read alike.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import duckdb

from recsys_dagster.errors import UserError
from recsys_dagster.sources.conversion import Kind
from recsys_dagster.sources.marks import MARKS, NULLS
from recsys_dagster.sources.roles import Condition, Mapping, Role
from recsys_dagster.sources.shards import plain
from recsys_dagster.store import Connection

Node = dict[str, Any]
"""An expression, as DuckDB's `json_serialize_sql` gives it."""

ARITHMETIC = re.compile(r"[-+*/%^]|//|\*\*|abs|round|floor|ceil|ceiling|sqrt|ln|log|pow|power")
OF_TIMES = re.compile(r"year|quarter|month|week|day\w*|isodow|hour|minute|epoch|strftime|date_?\w+")
OF_LISTS = re.compile(r"(list|array)_(contains|has\w*|position|length|to_string)")
OF_TEXT_OR_LIST = {"len": "cell_length", "length": "cell_length", "contains": "cell_contains"}  # and `x IN y`
COUNTS = re.compile(
    r"len|length|strlen|year|quarter|month|week|day|isodow|hour|minute|epoch|date_?(diff|part)"
)
CHOICES = re.compile(r"ifnull|nullif|greatest|least")
CLOCK = re.compile(
    r"(now|today|random|uuid|get_current_\w+)\(|(current_(date|time(stamp)?)|localtime(stamp)?)\(?"
)
NUMBER_TYPES = re.compile(r"u?(tiny|small|big|huge)?int(eger|\d*)|double|float\d*|real|decimal|numeric")
HINT = "Put text in single quotes, and a column's name in double quotes if it has a space."


def with_conditions(db: Connection, mapping: Mapping) -> Mapping:
    """Return the mapping with its section's `where` or `eligible_if`, and its filters, parsed and checked."""
    key = "where" if mapping.time else "eligible_if"
    text = getattr(mapping.section, key, None)
    condition = _parse(db, text, _Typing(mapping, key, f"{mapping.heading} {key}")) if text else None
    filters = tuple(
        _parse(db, text, _Typing(mapping, f"as read by {name}", name, f"filter{number}_", "optional"))
        for number, (name, text) in enumerate(mapping.filters)
    )
    return replace(mapping, condition=condition, parsed_filters=filters)


def _parse(db: Connection, text: str, typing: _Typing) -> Condition:
    name = typing.name
    parsed = json.loads(db.execute("select json_serialize_sql(?)", [f"select (\n{text}\n)"]).fetchall()[0][0])
    if parsed["error"] or len(parsed["statements"]) != 1:
        raise UserError(f"{name} is not a SQL condition: {parsed.get('error_message', 'it has a ;')}. {HINT}")
    for expression in _children(parsed["statements"]):
        typing.visit(expression, "flag")
    terms = list(typing.terms.values())
    try:
        ((select,),) = db.execute("select json_deserialize_sql(?)", [json.dumps(parsed)]).fetchall()
        sql = select.removeprefix("SELECT ")
        empty = ", ".join(f"null::{term.type} as {term.name}" for term in terms) or "1"
        ((gives,),) = db.execute(f"select typeof(try({sql})) from (select {empty})").fetchall()
    except duckdb.Error as error:
        raise UserError(f"{name} cannot be worked out: {str(error).splitlines()[0]} {HINT}") from None
    if gives != "BOOLEAN" or not terms:
        raise UserError(f"{name} must name a column, and be true or false, as in status = 'live'. {HINT}")
    return Condition(f"try({sql})", terms)


@dataclass
class _Typing:
    """Renames each mention of a column to a term: that column, read as one kind of value."""

    mapping: Mapping
    key: str
    name: str
    """Of the condition, in messages."""
    prefix: str = "term"
    need: Literal["rule", "optional"] = "rule"
    terms: dict[tuple[str, Kind], Role] = field(default_factory=dict)

    def visit(self, node: Node, wanted: Kind) -> None:
        called = ".".join(node.get("column_names", ())) or node.get("function_name", "") + "("
        if node["class"] in ("SUBQUERY", "STAR", "WINDOW", "PARAMETER") or CLOCK.fullmatch(called.lower()):
            raise UserError(
                f"{self.name} may use only the row's own columns: no query, and not "
                "the clock. For rights that start or end, set [items] available_from or available_until."
            )
        if node["class"] == "COLUMN_REF":
            node["column_names"] = [self._term(called, wanted).name]
        for child, kind in _wanted_of_children(node, wanted):
            self.visit(child, kind)
        if macro := OF_TEXT_OR_LIST.get(node.get("function_name", "")):
            node |= {"function_name": macro, "qualified_name": {"path": [macro]}, "is_operator": False}

    def _term(self, column: str, kind: Kind) -> Role:
        # Text is compared as it is written, except that an ID's column is empty just where the ID is.
        is_id = any(
            role.kind == "id" and plain(column) in map(plain, role.columns) for role in self.mapping.roles
        )
        marks = (MARKS if is_id else NULLS) if kind == "verbatim" else None
        term = Role(f"{self.prefix}{len(self.terms)}", self.key, kind, column, self.need, marks)
        return self.terms.setdefault((column, kind), term)


def _children(part: object) -> Iterator[Node]:
    """Yield the outermost expressions within a part of the tree."""
    inner = part.values() if isinstance(part, dict) else part if isinstance(part, list) else ()
    for value in inner:
        if isinstance(value, dict) and "class" in value:
            yield from [value] * (value["class"] != "TYPE")
        else:
            yield from _children(value)


def _wanted_of_children(node: Node, wanted: Kind) -> Iterator[tuple[Node, Kind]]:
    children, function = list(_children(node)), node.get("function_name", "").lower()
    kind: Kind = "verbatim"
    if node["class"] == "CASE":
        tests = [check["when_expr"] for check in node["case_checks"]]
        yield from ((child, "flag" if any(child is test for test in tests) else wanted) for child in children)
        return
    if node["class"] == "CONJUNCTION" or node["type"] == "OPERATOR_NOT":
        kind = "flag"
    elif node["type"].startswith("COMPARE_"):
        is_ordered = bool(re.search("GREATER|LESS|BETWEEN", node["type"]))
        kind = _shared_kind(children, is_ordered) or ("order" if is_ordered else "verbatim")
    elif _is_choice(node):
        kind = wanted
    elif node["class"] == "CAST" or ARITHMETIC.fullmatch(function):
        kind = _evident_kind(node, False) or "verbatim"
        if function == "-" and wanted == "bound":  # the time between two columns
            kind = "bound"
    elif OF_TIMES.fullmatch(function):
        kind = "bound"
    elif OF_LISTS.fullmatch(function):
        yield children.pop(0), "list"
    yield from ((child, kind) for child in children)


def _is_choice(node: Node) -> bool:
    return node["type"] == "OPERATOR_COALESCE" or bool(CHOICES.fullmatch(node.get("function_name", "")))


def _shared_kind(peers: list[Node], is_ordered: bool) -> Kind | None:
    kinds = {_evident_kind(peer, is_ordered) for peer in peers}
    preferred: tuple[Kind, ...] = ("bound", "verbatim", "amount", "flag")
    return next((kind for kind in preferred if kind in kinds), None)


def _evident_kind(node: Node, is_ordered: bool) -> Kind | None:
    """Return what an expression gives, where that does not hang on a column's type."""
    function = node.get("function_name", "").lower()
    if node["class"] == "CONSTANT":
        return _kind_of_constant(node["literal"]["kind"], node["literal"].get("text", ""), is_ordered)
    if node["class"] == "CAST":
        target = node["type_expr"]["type_name"].lower()
        if re.match("date|timestamp|interval", target):
            return "bound"
        return (
            "flag"
            if target.startswith("bool")
            else "amount"
            if NUMBER_TYPES.fullmatch(target)
            else "verbatim"
        )
    if ARITHMETIC.fullmatch(function):
        return "bound" if _shared_kind(list(_children(node)), False) == "bound" else "amount"
    if _is_choice(node):
        return _shared_kind(list(_children(node)), is_ordered)
    if function.startswith("to_"):  # INTERVAL 1 DAY is to_days(1)
        return "bound"
    return "amount" if COUNTS.fullmatch(function) else None


def _kind_of_constant(sort: str, text: str, is_ordered: bool) -> Kind | None:
    if sort == "BOOLEAN" or text.lower() in ("true", "false"):
        return "flag"
    if sort == "STRING" and is_ordered and re.match(r"\d{4}-\d\d-\d\d", text):
        return "bound"
    if sort == "STRING":
        return "amount" if is_ordered and re.fullmatch(r"-?\d+(\.\d+)?", text) else "verbatim"
    if sort in ("INTEGER", "NUMERIC"):  # a float would round a long ID
        return "verbatim" if text.isdigit() and len(text) > 15 and not is_ordered else "amount"
    return None
