"""Record which settings a stage reads, so that only a change in one of those builds it again."""

from collections.abc import Iterator
from typing import Any, cast

from pydantic import BaseModel

from recsys_dagster.digests import digest
from recsys_dagster.project.section import Section
from recsys_dagster.project.top_level import Project

CHANGE_NO_RESULT = ("file", "runtime")


def setting_versions(project: Project) -> dict[str, str]:
    """Return a digest of every setting, under the name that a table's lineage gives it."""
    return dict(_versions(project._section if isinstance(project, _Watched) else project, "setting "))


def watched(project: Project) -> Project:
    """Return a stand-in for `project` that notes each setting as it is read."""
    return cast(Project, _Watched(project, "setting ", setting_versions(project), {}))


def settings_read(project: Project) -> dict[str, str]:
    """Return the versions of the settings that were read so far; of all, if `project` is not watched."""
    return dict(project._read) if isinstance(project, _Watched) else setting_versions(project)


def read_again(project: Project, earlier: dict[str, str]) -> bool:
    """Return whether the settings that a cached result read are unchanged. If so, they count as read."""
    unchanged = earlier.items() <= setting_versions(project).items()
    if unchanged and isinstance(project, _Watched):
        project._read.update(earlier)
    return unchanged


def _versions(section: Section, prefix: str) -> Iterator[tuple[str, str]]:
    for key, value in section:
        if key in CHANGE_NO_RESULT:
            continue
        if isinstance(value, Section):  # its own version says only that it is there
            yield f"{prefix}{key}", "present"
            yield from _versions(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", digest(value)


class _Watched:
    def __init__(self, section: Section, prefix: str, versions: dict[str, str], read: dict[str, str]) -> None:
        self._section, self._prefix, self._versions, self._read = section, prefix, versions, read

    def __getattr__(self, name: str) -> Any:
        kind, origin = type(self._section), f"{self._prefix}{name}"
        if hasattr(BaseModel, name):  # such as model_dump, which may read any key
            return getattr(self._whole(), name)
        if name not in kind.model_fields:  # a property or method, whose own reads count
            return getattr(kind, name).__get__(self)
        value = getattr(self._section, name)
        if origin not in self._versions:
            return value
        self._read[origin] = self._versions[origin]
        return (
            _Watched(value, f"{origin}.", self._versions, self._read) if isinstance(value, Section) else value
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """What another process reads cannot be seen from here."""
        return cast, (None, self._whole())

    def _whole(self) -> Section:
        self._read.update(_versions(self._section, self._prefix))
        return self._section
