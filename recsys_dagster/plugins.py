"""A team's own routes and features, named in the project file as `module:Name`."""

import inspect
import sys
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from recsys_dagster.errors import UserError
from recsys_dagster.project import Project


def load_plugin(project: Project, name: str, kind: type) -> Any:
    """Return the subclass or instance of `kind` that `name` names. Its module may lie beside the project file."""
    module, _, attribute = name.partition(":")
    if str(project.folder) not in sys.path:
        sys.path.append(str(project.folder))
    try:
        plugin = getattr(_load(module)[0], attribute)
    except (ImportError, AttributeError) as error:
        raise UserError(f"Cannot load {name!r}, which {project.file} names: {error}") from None
    if not (isinstance(plugin, kind) or (inspect.isclass(plugin) and issubclass(plugin, kind))):
        raise UserError(f"{name!r}, which {project.file} names, is not a {kind.__name__}.")
    return plugin


def plugin_sources(project: Project, names: Iterable[str]) -> list[str]:
    """Return the code of the plugins among `names`, so that editing it rebuilds what it made."""
    modules = [name.partition(":")[0] for name in names if ":" in name and load_plugin(project, name, object)]
    return [_load(module)[1] for module in modules]


@cache
def _load(name: str) -> tuple[ModuleType, str]:
    """Return a module and its text as imported. An edit takes effect in the next process, in both."""
    module = import_module(name)
    return module, Path(inspect.getfile(module)).read_text(encoding="utf-8")
