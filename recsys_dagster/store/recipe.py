"""How an asset is made at a cutoff, and whether it needs making again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from recsys_dagster.errors import UserError
from recsys_dagster.packaged import code_version
from recsys_dagster.project import Project
from recsys_dagster.store.build import Build, publishing
from recsys_dagster.store.checks import Check
from recsys_dagster.store.connection import Connection
from recsys_dagster.store.home import SOURCES, Store
from recsys_dagster.store.table import CODE, About, Table, attach, digest, read_about, settings_lineage

# Every asset may read these. The last two change no result, so they are in no fingerprint.
ALWAYS_READ = ("timezone", "horizon_days", "labels")
NEVER_HASHED = ("file", "runtime")


@dataclass(frozen=True)
class Recipe:
    name: str
    write: Callable[[Build], None]
    group: str
    inputs: Sequence[str] = ()
    """Upstream assets. One that this project lacks is left out."""
    settings: Sequence[str] = ()
    """The top-level keys of the project file that it reads. Reading another raises."""
    checks: Sequence[Check] = ()
    when: Callable[[Project], bool] = lambda project: True
    """Whether a project has this asset."""
    sees_through: Callable[[Project, date], date] = lambda project, cutoff: cutoff
    """The last date of source rows that it can see. Only evaluation looks past the cutoff."""
    also_reads: Callable[[Build], object] = lambda build: None
    """Describes whatever else it depends on, such as records or a file, for the fingerprint."""
    also_writes: Callable[[Build], Sequence[Path]] = lambda build: ()
    """Other files that it makes. If one is missing, it is built again."""

    def materialise(self, db: Connection, project: Project, store: Store, cutoff: date) -> tuple[About, bool]:
        """Publish the asset unless it is up to date. Return its description and whether it was reused."""
        with store.lock(f"{self.name}-{cutoff}"):
            through = self.sees_through(project, cutoff)
            inputs = {
                name: attach(db, store, name, through if name in SOURCES else cutoff) for name in self.inputs
            }
            own = settings_lineage(project, {*ALWAYS_READ, *self.settings}) | {CODE: code_version()}
            about = About("", lineage=self._agreed_lineage(own, inputs, cutoff))
            build = Build(self.name, cutoff, self._visible(project), store, db, about, inputs)
            about.fingerprint = digest([self.name, cutoff, about.lineage, self.also_reads(build)])

            stored = read_about(db, store, self.name, cutoff)
            whole = all(path.exists() for path in self.also_writes(build))
            if stored and stored.fingerprint == about.fingerprint and whole and not self.blockers(stored):
                return stored, True
            with publishing(build, self.checks):
                self.write(build)
            return about, False

    def blockers(self, about: About) -> list[str]:
        """Return the complaints of failed checks that stop this asset's dependants."""
        blocking = (about.problems.get(check.name) for check in self.checks if check.on_failure == "block")
        return [problem for problem in blocking if problem]

    def _visible(self, project: Project) -> Project:
        """Hide undeclared settings, so that none can change a result without changing the fingerprint."""
        visible = project.model_copy()
        for key in set(Project.model_fields) - {*ALWAYS_READ, *NEVER_HASHED, *self.settings}:
            del visible.__dict__[key]
        return visible

    def _agreed_lineage(self, own: dict[str, str], inputs: dict[str, Table], cutoff: date) -> dict[str, str]:
        """Merge the inputs' lineages, and refuse inputs that were built from different data or code."""
        lineage = dict(own)
        for table in inputs.values():
            for origin, version in table.lineage.items():
                if lineage.setdefault(origin, version) != version:
                    raise UserError(
                        f"The inputs of {self.name} are out of step: {origin} changed after some were built. "
                        f"Materialise every asset of {cutoff}; those that are up to date are reused."
                    )
        return lineage
