"""Two projects never share records."""

import pyarrow as pa
import pytest

from recsys_dagster.errors import UserError
from recsys_dagster.store.records import append_record
from recsys_dagster.workspace import open_workspace
from tests import services


@pytest.fixture
def project_file(tmp_path):
    return services.configure(services.event_log(tmp_path / "data", days=2, views=50), name="映画")


def test_another_projects_records_are_refused_until_the_store_is_renamed_too(project_file):
    store = open_workspace(project_file).store
    append_record(store, "notes", pa.table({"note": ["kept"]}))
    services.configure(project_file, name="films")
    with pytest.raises(UserError, match=r"records of the project '映画', not of 'films'.*format\.json"):
        open_workspace(project_file)

    marks = store.home / "format.json"
    marks.write_text(marks.read_text(encoding="utf-8").replace("映画", "films"))
    assert open_workspace(project_file).store.home == store.home


def test_a_store_without_records_passes_to_the_next_project(project_file):
    open_workspace(project_file).store.initialise()
    store = open_workspace(services.configure(project_file, name="films")).store
    store.initialise()
    assert not store.belongs_to_another("films")
    assert store.belongs_to_another("映画")


def test_the_demo_keeps_out_of_another_projects_store(project_file, tmp_path):
    home = tmp_path / "home"
    assert open_workspace(home=home).store.home == home
    open_workspace(project_file, home).store.initialise()
    assert open_workspace(home=home).store.home == home / "demo" / ".recsys"
