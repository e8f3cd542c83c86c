from dataclasses import dataclass
from datetime import date
from pathlib import Path

import duckdb
import pytest

from recsys_dagster.errors import UserError
from recsys_dagster.sources.as_of import define_as_of
from recsys_dagster.sources.refresh import refresh_sources
from recsys_dagster.store.reading import open_cutoff
from recsys_dagster.workspace import open_workspace
from tests import services

PROJECT = """
name = "test"
timezone = "Asia/Tokyo"
first_cutoff = 2024-01-01

[views]
path = "views*"
user = "user"
item = "item"
time = "time"
"""


@dataclass
class Site:
    """A folder with a project file, whose sources are written by the test."""

    folder: Path

    @property
    def file(self):
        return self.folder / "project.toml"

    @property
    def workspace(self):
        return open_workspace(self.file)

    def configure(self, **keys):
        services.configure(self.file, **keys)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def parquet(self, name, sql):
        self.write(name, "")
        duckdb.connect().execute(f"copy ({sql}) to '{self.folder / name}' (format parquet)")

    def views(self, *rows):
        self.write("views.csv", "\n".join(["user,item,time", *rows, ""]))

    def read(self, cutoff=None):
        """Read the sources, and return what each says of itself."""
        workspace = self.workspace
        drafts = refresh_sources(workspace.project, workspace.store, cutoff)
        return {name: draft.table for name, draft in drafts.items()}

    def rows(self, sql, cutoff=date(2030, 1, 1)):
        self.read()
        workspace = self.workspace
        db, _ = open_cutoff(workspace.project, workspace.store, cutoff)
        with db:
            define_as_of(db, workspace.project, cutoff)
            return sorted(db.execute(sql).fetchall(), key=str)

    def stored(self):
        """Return every file of the store but its locks, with its bytes."""
        files = (self.folder / ".recsys").rglob("*")
        return {file: file.read_bytes() for file in files if file.is_file() and file.suffix != ".lock"}

    def refusal(self, cutoff=None):
        """Return the message that a read stops with, which must leave the store as it was."""
        before = self.stored()
        with pytest.raises(UserError) as refused:
            self.read(cutoff)
        assert self.stored() == before
        return str(refused.value)


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path / "a folder [1]")
    site.write("project.toml", PROJECT)
    site.views("u1,a,2024-01-10 10:00:00")
    return site
