"""Work out once what several routes or features need."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any


class Remembering:
    @cached_property
    def _kept(self) -> dict[Hashable, Any]:
        return {}

    def remembered[T](self, name: Hashable, compute: Callable[[], T]) -> T:
        if name not in self._kept:
            self._kept[name] = compute()
        return self._kept[name]
