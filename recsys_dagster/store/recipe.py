"""How an asset is made at a cutoff, and whether it needs making again."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from recsys_dagster.digests import code_versions, digest
from recsys_dagster.errors import UserError
from recsys_dagster.project import Project
from recsys_dagster.project.reads import setting_versions, settings_read, watched
from recsys_dagster.store.arguments import call, table_inputs
from recsys_dagster.store.checks import Check
from recsys_dagster.store.connection import Connection, configure
from recsys_dagster.store.home import SOURCES, Store
from recsys_dagster.store.table import SourceTable, Table, attach, peek
from recsys_dagster.store.writing import write_file


@dataclass(frozen=True)
class Recipe:
    """A function whose parameters name its inputs, and may name `db`, `project`, `store` and `cutoff`.

    In `db` the inputs' tables can be read by name, and `create table` writes to the asset's new file.
    """

    name: str
    write: Callable[..., Table]
    group: str
    checks: Sequence[Check] = ()
    when: Callable[[Project], object] = lambda project: True
    """Whether a project has this asset."""
    sees_through: Callable[[Project, date], date] = lambda project, cutoff: cutoff
    """The last date of source rows that it can see. Only evaluation looks past the cutoff."""
    also_reads: Callable[..., object] = lambda: None
    """Describes whatever else it depends on, such as records or a file. It takes arguments as `write` does."""
    also_writes: Callable[..., Sequence[Path]] = lambda: ()
    """Other files that it makes. If one is missing, it is built again."""

    @property
    def code(self) -> dict[str, str]:
        return code_versions(self.write.__module__)

    def inputs(self, assets: Collection[str]) -> list[str]:
        """Return the inputs that it has in a project with these assets."""
        return [
            name for name, one in table_inputs(self.write).items() if name in assets or not one.is_optional
        ]

    def materialise(
        self, db: Connection, project: Project, store: Store, cutoff: date, assets: Collection[str]
    ) -> tuple[Table, bool]:
        """Publish the asset unless it is up to date. Return it, and whether it was reused."""
        now, project = current_versions(project), watched(project)
        with store.lock(f"{self.name}-{cutoff}"):
            through, kinds = self.sees_through(project, cutoff), table_inputs(self.write)
            configure(db, project)
            inputs = {
                name: attach(db, store, name, through if name in SOURCES else cutoff)
                for name in self.inputs(assets)
            }
            lineage = self._agreed_lineage(inputs.values(), now, cutoff) | self.code
            arguments = {"db": db, "project": project, "store": store, "cutoff": cutoff}
            arguments |= {name: table.read_as(kinds[name].kind) for name, table in inputs.items()}
            besides = [self.name, cutoff, list(inputs), call(self.also_reads, arguments)]

            stored = peek(db, store, self.name, cutoff)
            if (
                stored
                and stored.fingerprint == digest([besides, stored.lineage | lineage])
                and not outdated_by(stored, now)
                and stored.is_final
                and not self.blockers(stored)
                and all(path.exists() for path in call(self.also_writes, arguments))
            ):
                return stored, True

            def fill() -> Table:
                table = call(self.write, arguments)
                table.lineage |= lineage | settings_read(project)
                table.fingerprint = digest([besides, table.lineage])
                store.initialise()
                return table

            return write_file(db, store.path(self.name, cutoff), self.name, fill, self.checks), False

    def blockers(self, table: Table) -> list[str]:
        """Return the complaints of failed checks that stop this asset's dependants."""
        blocking = (table.problems.get(check.name) for check in self.checks if check.on_failure == "block")
        return [problem for problem in blocking if problem]

    def _agreed_lineage(self, inputs: Collection[Table], now: dict[str, str], cutoff: date) -> dict[str, str]:
        """Merge the inputs' lineages, and refuse inputs that were built from different data, settings or code."""
        lineage: dict[str, str] = {}
        for table in inputs:
            changed = [] if isinstance(table, SourceTable) else outdated_by(table, now)
            changed += [
                origin
                for origin, version in table.inheritance.items()
                if lineage.setdefault(origin, version) != version
            ]
            if changed:
                raise UserError(
                    f"The inputs of {self.name} are out of step: {changed[0]} changed after some were built. "
                    f"Materialise every asset of {cutoff}; those that are up to date are reused."
                )
        return lineage


def current_versions(project: Project) -> dict[str, str]:
    return setting_versions(project) | code_versions()


def outdated_by(table: Table, now: dict[str, str]) -> list[str]:
    """Return the origins of a table whose versions are no longer those of `now`."""
    if table.is_of_first_release:
        return ["the installed version"]
    return [origin for origin, version in table.lineage.items() if now.get(origin, version) != version]
