"""Every key of the project file. `python -m recsys_dagster.project.reference` prints its manual page."""

import json
from collections.abc import Iterator
from datetime import date
from types import NoneType
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from recsys_dagster.project.section import Section
from recsys_dagster.project.sources import Source
from recsys_dagster.project.top_level import Project

INTRODUCTION = """# The project file

One TOML file maps your columns to roles and holds every setting. `recsys init FILES...` proposes one, and
`recsys check` tests it. [Your data](your-data.md) says how the files are read.

```toml
name = "films"
timezone = "Europe/London"
first_cutoff = 2024-01-01

[views]
path = "views/*.csv"
user = "user_id"
item = "film_id"
time = "watched_at"
```

An unknown key is an error that suggests the nearest known one. Where a key takes a list, one name may stand
alone. This page is generated from the code:
`python -m recsys_dagster.project.reference > docs/project-file.md`.
"""
TYPE_NAMES = {
    str: "text",
    int: "integer",
    float: "number",
    bool: "true or false",
    date: "date",
    tuple: "list",
    dict: "table",
}
BOUNDS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}


def section_of(annotation: Any) -> type[Section] | None:
    """Return the section that a key holds, if it holds one or a list of them."""
    if get_origin(annotation) is None:
        return annotation if isinstance(annotation, type) and issubclass(annotation, Section) else None
    return next(filter(None, map(section_of, get_args(annotation))), None)


def keys_of(section: type[Section]) -> dict[str, FieldInfo]:
    return {field.alias or name: field for name, field in section.model_fields.items() if not field.exclude}


def sections(section: type[Section] = Project, name: str = "") -> Iterator[tuple[str, type[Section]]]:
    """Yield each section with its dotted name. The top level's is empty."""
    yield name, section
    for key, field in keys_of(section).items():
        if inner := section_of(field.annotation):
            yield from sections(inner, f"{name}.{key}".lstrip("."))


def manual_page() -> str:
    reading = [name for name in Source.model_fields if name != "path"]
    fields = [field for _, section in sections() for field in section.model_fields.values()]
    parts = [INTRODUCTION]
    for name, section in sections():
        is_source = issubclass(section, Source)
        keys = {
            key: field
            for key, field in keys_of(section).items()
            if not section_of(field.annotation) and not (is_source and key in reading)
        }
        about = " ".join((section.__doc__ or "").split()) if name else ""
        about += " It also takes the keys for [reading files](#reading-files)." * is_source
        is_list = any(
            get_origin(one.annotation) is tuple and section_of(one.annotation) is section for one in fields
        )
        heading = f"`[[{name}]]`" if is_list else f"`[{name}]`"
        parts.append(_table(heading if name else "Top level", about, keys))
    shared = {name: Source.model_fields[name] for name in reading}
    parts.append(_table("Reading files", "Each section that names a source takes these.", shared))
    return "\n".join(parts)


def _table(heading: str, about: str, keys: dict[str, FieldInfo]) -> str:
    rows = [
        [f"`{key}`", _values(field), _default(field), " ".join((field.description or "").split())]
        for key, field in keys.items()
    ]
    rows = [["Key", "Value", "Default", "Meaning"], ["---"] * 4, *rows]
    table = "".join("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |\n" for row in rows)
    return "\n\n".join(filter(None, [f"## {heading}", about.strip(), table]))


def _values(field: FieldInfo) -> str:
    bounds = [
        f"{words} {getattr(limit, name)}"
        for limit in field.metadata
        for name, words in BOUNDS.items()
        if hasattr(limit, name)
    ]
    return ", ".join([_type_name(field.annotation), *bounds])


def _type_name(annotation: Any) -> str:
    origin = get_origin(annotation) or annotation
    if origin is Literal:
        return ", ".join(f"`{json.dumps(value)}`" for value in get_args(annotation))
    if origin in TYPE_NAMES:
        return TYPE_NAMES[origin]
    choices = [
        one
        for one in get_args(annotation)
        if one is not NoneType and (isinstance(one, type) or get_origin(one))
    ]
    return " or ".join(map(_type_name, choices)) or "text"


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    if field.default_factory or field.default in (None, "", (), {}):
        return ""
    return f"`{json.dumps(field.default, default=str)}`"


if __name__ == "__main__":
    print(manual_page(), end="")
