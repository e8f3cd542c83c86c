"""Templates to HTML. Every value is escaped unless it is a chart."""

from math import isfinite
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from recsys_dagster.store.files import atomically

UNKNOWN = "–"


def _formatted(pattern: str) -> Any:
    return lambda value: format(value, pattern) if value is not None and isfinite(value) else UNKNOWN


def _cell(value: object) -> object:
    """Show a value of a table whose columns the template does not know."""
    if isinstance(value, float):
        return _formatted(",.0f" if abs(value) >= 1000 else ".4g")(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    return UNKNOWN if value is None else value


TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {
    "num": _formatted(".4f"),
    "signed": _formatted("+.4f"),
    "pct": _formatted(".1%"),
    "count": _formatted(",.0f"),
    "cell": _cell,
}


def render(template: str, **variables: object) -> str:
    return TEMPLATES.get_template(f"{template}.html").render(variables)


def write_text(path: Path, text: str) -> None:
    with atomically(path) as temporary:
        temporary.write_text(text, encoding="utf-8")
