"""Read and validate a project file."""

import re
import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from recsys_dagster.errors import UserError, suggestion
from recsys_dagster.project.top_level import Project

SHOWN = 5


def load_project(file: Path) -> Project:
    """Return the project that `file` describes, or raise an error that names the faulty key."""
    keys = _read_toml(file)
    if "file" in keys:
        raise UserError(f"{file}: {_unknown_key('', 'file')}")
    try:
        return Project.model_validate({**keys, "file": file.resolve()})
    except ValidationError as failure:
        # A misspelt key is both unknown and missing, and the first says more.
        errors = [one for one in failure.errors() if one["type"] == "extra_forbidden"] or failure.errors()
        raise UserError("\n".join(f"{file}: {_explain(error)}" for error in errors[:SHOWN])) from None


def _read_toml(file: Path) -> dict[str, Any]:
    try:
        text = file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UserError(f"Cannot read the project file {file}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UserError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1].strip() if place else ""
        advice = 'Text needs straight double quotes, and a path forward slashes: path = "data/views.csv".'
        is_text = re.search(r"""=\s*[^\d\s\["']|[\\“”‘’]""", line)
        raise UserError(f"{file} is not valid TOML: {error}. {advice if is_text else ''}".strip()) from None


def _explain(error: ErrorDetails) -> str:
    path = [part for part in error["loc"] if isinstance(part, str) and part != "[key]"]
    section, key = ".".join(path[:-1]), "".join(path[-1:])
    name = f"[{section}] {key}" if section else key
    match error["type"]:
        case "extra_forbidden":
            return _unknown_key(section, key)
        case "missing":
            return f"{name} is missing."
        case "value_error":
            name = f"[{'.'.join(path)}]" if isinstance(error["input"], dict) else name
            return f"{name + ': ' if path else ''}{error['ctx']['error']}."
        case "model_type":
            return f"{name} is a section: write [{'.'.join(path)}] on a line of its own, and its keys below."
        case kind if kind.startswith("date_"):
            return f"{name} should be a date such as 2024-06-30."
        case "tuple_type" if isinstance(error["input"], dict):
            return f"There can be several of {name}, so write each as [[{'.'.join(path)}]], in two brackets."
        case "string_type" if isinstance(error["input"], int):
            return f'{name} is text, so write it in quotes: "{error["input"]}".'
        case "tuple_type":
            return f"{name} should be a name in quotes, or a list of them."
    return f"{name}: {error['msg'].replace('Input', 'it').replace('Tuple', 'the list')}."


def _unknown_key(section: str, key: str) -> str:
    from recsys_dagster.project.reference import keys_of, sections

    known = {name: keys_of(model) for name, model in sections()}
    advice = suggestion(key, known.get(section, ()))
    homes = [name for name, keys in known.items() if key in keys]
    if homes and not advice.startswith("Did you mean"):
        places = " or ".join(f"[{name}]" for name in homes)
        advice = "It belongs at the top, before any section." if "" in homes else f"It belongs in {places}."
    return f"unknown key {key!r}{f' in [{section}]' if section else ''}. {advice}"
