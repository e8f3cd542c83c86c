"""The wheel holds all that a run needs: SQL, templates, prompts and Dagster's settings."""

import subprocess
import sys

import pytest

from recsys_dagster.onboarding.simulation.demo import DEMO
from recsys_dagster.packaged import PACKAGE, TOP
from recsys_dagster.workspace import open_workspace
from tests import services
from tests.pipeline.commands import materialize, run


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder that holds the installed wheel. Its dependencies come from this environment."""
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder], cwd=TOP, check=True
    )
    (wheel,) = folder.glob("*.whl")
    install = [
        "install",
        "--quiet",
        "--no-deps",
        "--no-index",
        "--no-compile",
        "--target",
        folder / "site",
        wheel,
    ]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    return folder / "site"


def test_no_file_is_left_out(site):
    def files(folder):
        return {path.relative_to(folder) for path in folder.rglob("*.*") if path.suffix != ".pyc"}

    assert files(PACKAGE) <= files(site / "recsys_dagster")
    assert files(TOP / "sql") == files(site / "recsys_dagster" / "sql")


def test_the_demo_and_dagster_run_outside_the_checkout(site, tmp_path):
    _, source = run(
        sys.executable, "-c", "import recsys_dagster as r; print(r)", cwd=tmp_path, PYTHONPATH=site
    )
    assert str(site) in source

    status, output = run(site / "bin" / "recsys", "demo", cwd=tmp_path, PYTHONPATH=site)
    assert status == 0, output
    assert "This data is simulated" in output
    demo = open_workspace(tmp_path / "recsys-demo" / "project.toml")
    assert (demo.store.reports / str(DEMO.cutoff) / "index.html").exists()
    headline = (
        "select system, value from metrics where (metric, positives, slice) = ('ndcg@10', 'all', 'all')"
    )
    ndcg = dict(services.rows(demo, headline, DEMO.cutoff))
    assert ndcg["served"] > ndcg["popularity"], "the ranker has not learnt the simulated tastes"

    # The normal daily case: the newest day, whose window is open, on an empty store.
    project_file, home = services.event_log(tmp_path / "log", catalogue=False), tmp_path / "home"
    variables = {"PYTHONPATH": site, "RECSYS_PROJECT": project_file, "RECSYS_HOME": home}
    status, output = materialize(services.LAST_DAY, tmp_path, **variables)
    assert status == 0, output
    counts = "select (select count(*) > 0 from recommendations), (select count(*) from metrics)"
    assert services.rows(open_workspace(project_file, home), counts, services.LAST_DAY) == [(True, 0)]
