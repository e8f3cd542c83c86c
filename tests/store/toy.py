"""A three-line log and assets of one query each."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

from recsys_dagster.sources.refresh import refresh_sources
from recsys_dagster.store import Table, connect
from recsys_dagster.store.recipe import Recipe
from recsys_dagster.workspace import open_workspace
from tests import services

CUTOFF = date(2024, 1, 2)
PROJECT = """
name = "toy"
first_cutoff = 2024-01-01
[views]
path = "views.csv"
user = "user"
item = "item"
time = "at"
"""
VIEWS = ["ann,007,2024-01-01", "bob,7,2024-01-02", "ann,7,2024-01-03"]


def asset(name, write, **options):
    return Recipe(name, write, "toy", **options)


def of_views(name, sql, **options):
    def write(db, views: Table):
        db.execute(f"create table {name} as {sql}")
        return Table()

    return asset(name, write, **options)


@dataclass
class Toy:
    folder: Path

    def __post_init__(self):
        self.file = self.folder / "project.toml"
        if not self.file.exists():
            self.file.write_text(PROJECT)
            self.log(*VIEWS)

    @property
    def workspace(self):
        return open_workspace(self.file)

    def log(self, *rows):
        (self.folder / "views.csv").write_text("\n".join(["user,item,at", *rows]))
        refresh_sources(self.workspace.project, self.workspace.store)

    def make(self, recipe, cutoff=CUTOFF):
        """Materialise an asset, and return whether it was reused."""
        workspace = self.workspace
        with connect(workspace.project) as db:
            return recipe.materialise(db, workspace.project, workspace.store, cutoff, ())[1]

    def rows(self, sql):
        return services.rows(self.workspace, sql, CUTOFF)

    def files(self, name):
        return sorted(file.name for file in (self.workspace.store.derived / name).iterdir())
