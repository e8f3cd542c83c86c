"""Call a function with the arguments that its signature names."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, get_args, get_type_hints

from recsys_dagster.store.table import Table


class Input(NamedTuple):
    kind: type[Table]
    is_optional: bool


def table_inputs(function: Callable[..., Any]) -> dict[str, Input]:
    """Return the assets that a function takes: its parameters that are Tables, or NamedTuples of them."""
    inputs: dict[str, Input] = {}
    for name, annotation in _parameters(function).items():
        kind, *alternatives = get_args(annotation) or [annotation]
        if inspect.isclass(kind) and issubclass(kind, Table):
            inputs[name] = Input(kind, is_optional=bool(alternatives))
        elif _is_bundle(kind):
            inputs |= table_inputs(kind)
    return inputs


def call[Result](function: Callable[..., Result], available: Mapping[str, object]) -> Result:
    """Give each parameter the value of its name. A table that is not available is None."""
    hints, arguments = _parameters(function), {}
    for name in inspect.signature(function).parameters:
        arguments[name] = call(hints[name], available) if _is_bundle(hints.get(name)) else available.get(name)
    return function(**arguments)


def _parameters(function: Callable[..., Any]) -> dict[str, Any]:
    return {name: hint for name, hint in get_type_hints(function).items() if name != "return"}


def _is_bundle(kind: object) -> bool:
    return inspect.isclass(kind) and hasattr(kind, "_fields")
