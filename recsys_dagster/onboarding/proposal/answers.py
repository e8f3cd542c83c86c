"""The keys that `--set` gives, and the questions that ask for more."""

import shlex
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_origin

from pydantic import TypeAdapter

from recsys_dagster.errors import UserError, suggestion
from recsys_dagster.project.reference import keys_of, section_of, sections
from recsys_dagster.sources.files import would_read

Keys = dict[str, Any]
"""The keys of one section. One whose value is None, or an empty list or table, is left out."""


class Answers(dict[str, Any]):
    """Values by `section.key`. A key that is answered is not asked about, and None leaves it out."""

    def __init__(self, settings: Sequence[str], command: Sequence[str], folder: Path) -> None:
        super().__init__(map(_parse, settings))
        self.folder = folder
        """Where the project file will lie."""
        self._command = [*command, *(word for setting in settings for word in ("--set", setting))]

    def section(self, name: str) -> Keys:
        return {key.rpartition(".")[2]: one for key, one in self.items() if key.rpartition(".")[0] == name}

    def names(self, key: str) -> list[str]:
        """Return the column or columns that a key was given."""
        value = self.get(key) or []
        return [value] if isinstance(value, str) else value

    def section_of(self, file: Path) -> str | None:
        """Return the section whose `path` was answered with this file."""
        paths = {key.removesuffix(".path"): path for key, path in self.items() if key.endswith(".path")}
        return next((name for name, one in paths.items() if one and would_read(self.folder, one, file)), None)

    def ask(self, cause: str, choices: dict[str, list[str]]) -> UserError:
        """Return the error that stops `init`. `choices` has the settings for each way to go on."""
        lines = [f"{cause} No file was written."]
        for purpose, settings in choices.items():
            flags = (word for setting in settings for word in ("--set", setting))
            lines += [f"{purpose}:", f"  {shlex.join([*self._command, *flags])}"]
        return UserError("\n".join(lines))


def _parse(setting: str) -> tuple[str, Any]:
    fields = {
        f"{name}.{key}".lstrip("."): field
        for name, model in sections()
        for key, field in keys_of(model).items()
        if not section_of(field.annotation)
    }
    key, equals, text = setting.partition("=")
    if not equals:
        raise UserError(f"--set {setting} needs a value, as in --set views.item=sku.")
    if key not in fields:
        near = [name for name in fields if name.partition(".")[0] == key.partition(".")[0]]
        raise UserError(f"--set: the project file has no key {key!r}. {suggestion(key, near or fields)}")
    if not text:
        return key, "" if key.endswith(".quote") else None
    kind: Any = fields[key].annotation
    try:
        if get_origin(kind) not in (tuple, dict):
            return key, TypeAdapter(kind).validate_python(text)
        parts = [part.strip() for part in text.split(",")]
        value = tomllib.loads(f"value = {text}")["value"] if text[0] in "[{" else parts
        adapter = TypeAdapter(kind)
        return key, adapter.dump_python(adapter.validate_python(value), mode="json")
    except ValueError:
        meaning = " ".join((fields[key].description or "").split())
        raise UserError(f"--set {key} cannot be {text!r}. {meaning}") from None
