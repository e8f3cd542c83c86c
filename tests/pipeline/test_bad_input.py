"""A fault that the user can fix gives a short message, no traceback and an untouched store."""

import shutil
from datetime import date

import pytest
from click.testing import CliRunner

from recsys_dagster.cli.main import recsys
from tests import services
from tests.pipeline.commands import materialize
from tests.pipeline.files import rewrite

CUTOFF = date(2025, 3, 5)


def missing_file(project_file):
    (project_file.parent / "items.parquet").unlink()
    return "items.parquet"


def missing_column(project_file):
    rewrite(project_file.parent / "views.parquet", "select * rename (user_id as member) from source")
    return "user_id"


def unknown_key(project_file):
    services.configure(project_file, views={"devise": "device"})
    return "devise"


def unreadable_time(project_file):
    rewrite(project_file.parent / "views.parquet", "select * replace ('teatime' as viewed_at) from source")
    return "unreadable viewed_at"


def empty_log(project_file):
    rewrite(project_file.parent / "views.parquet", "from source limit 0")
    return "views.parquet"


def lost_rows(project_file):
    rewrite(project_file.parent / "views.parquet", "from source where hash(user_id) % 4 > 0")
    return "views.parquet has lost"


FAULTS = [missing_file, missing_column, unknown_key, unreadable_time, empty_log, lost_rows]


@pytest.fixture(scope="module")
def used(tmp_path_factory):
    return services.build(services.event_log(tmp_path_factory.mktemp("used"), days=10, views=500), CUTOFF)


@pytest.fixture
def project_file(used, tmp_path):
    """A project whose store holds a cutoff. It must hold the same bytes after the test."""

    def stored():
        parts = [path for part in ("derived", "records", "reports") for path in home.glob(f"{part}/**/*")]
        return {path: path.is_file() and path.read_bytes() for path in parts}

    home = shutil.copytree(used.project.folder, tmp_path / "project") / ".recsys"
    before = stored()
    yield home.parent / "project.toml"
    assert before
    assert stored() == before


@pytest.mark.parametrize("fault", FAULTS)
def test_through_recsys_run(project_file, fault):
    cause = fault(project_file)
    result = CliRunner().invoke(recsys, ["--project", str(project_file), "run", "--cutoff", str(CUTOFF)])
    assert isinstance(result.exception, SystemExit)
    assert result.exit_code == 1
    assert cause in result.output
    assert len(result.output.splitlines()) <= 8


@pytest.mark.parametrize("fault", FAULTS)
def test_through_dagster(project_file, fault, tmp_path):
    cause = fault(project_file)
    status, output = materialize(CUTOFF, tmp_path, RECSYS_PROJECT=project_file)
    assert status == 1
    assert cause in output
    assert not any(sign in output for sign in ("Traceback", "Stack Trace", '  File "'))
