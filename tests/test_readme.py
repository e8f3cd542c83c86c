"""The README's commands and project file work as they are written."""

import os
import re
from urllib.parse import urlsplit
from urllib.request import urlopen

import duckdb
import psutil
import pytest

from recsys_dagster.packaged import TOP
from recsys_dagster.workspace import open_workspace
from tests import services
from tests.dagster_dev import dagster_dev
from tests.pipeline.commands import BIN, run

README = (TOP / "README.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"^```(sh|toml)\n(.*?)^```", README, flags=re.MULTILINE | re.DOTALL)
MAKE, PROJECT_FILE, *WALK_THROUGH = BLOCKS


@pytest.fixture
def folder(tmp_path):
    """A folder that holds only exports/views.csv."""
    log = services.event_log(tmp_path / "simulated", catalogue=False).with_name("views.parquet")
    (tmp_path / "own" / "exports").mkdir(parents=True)
    duckdb.read_parquet(str(log)).write_csv(str(tmp_path / "own" / "exports" / "views.csv"))
    return tmp_path / "own"


def shell(script, folder, expected_status=0):
    status, output = run("bash", "-exc", script, cwd=folder, PATH=f"{BIN}{os.pathsep}{os.environ['PATH']}")
    assert status == expected_status, output
    return output


def test_the_walk_through_ends_in_a_report_and_published_lists(folder):
    steps = [
        text if kind == "sh" else f"cat >> project.toml <<'END'\n{text}END\n" for kind, text in WALK_THROUGH
    ]
    script, servers = re.subn(r"(?m)^recsys ui\b.*", "", "".join(steps))  # it never returns
    assert servers == 1
    last_step = shell(script, folder, expected_status=1).split("\n+ ")[-1]
    assert last_step.startswith("recsys status")
    assert "The published lists are stale" in last_step  # rightly, since the log is old
    assert (folder / "lists.csv").read_text().startswith("user_id,item_id,rank")
    assert str(services.LAST_DAY) in (folder / "lists" / "latest").read_text()
    workspace = open_workspace(folder / "project.toml")
    assert (workspace.store.reports / str(services.CUTOFF) / "index.html").exists()


def test_the_project_file_is_read(folder):
    (folder / "project.toml").write_text(PROJECT_FILE[1])
    assert " 0 set aside" in shell("recsys check --project project.toml", folder)


def test_the_ui_serves_refuses_a_taken_port_and_stops_as_a_background_job(folder):
    (folder / "project.toml").write_text(PROJECT_FILE[1])
    as_background_job = ("bash", "-c", 'trap "" INT; echo $$ > pid; exec "$0" ui "$@"', BIN / "recsys")
    with dagster_dev(folder / "project.toml", as_background_job, folder) as address:
        with urlopen(f"{address}/server_info") as reply:
            assert b"dagster_version" in reply.read()
        second = f"recsys ui --project project.toml --port {urlsplit(address).port}"
        assert "Choose another --host or --port" in shell(second, folder, expected_status=1)
        server = psutil.Process(int((folder / "pid").read_text()))
        server.terminate()
        server.wait(timeout=120)
    assert "superseded" not in (folder / "dagster-dev.log").read_text()


def test_the_make_targets_exist():
    targets = re.findall(r"(?m)^make (\w+)", MAKE[1])
    assert targets == ["demo", "test"]
    assert run("make", "--dry-run", *targets, cwd=TOP)[0] == 0


def test_every_link_leads_to_a_file_and_every_page_is_linked():
    links = {TOP / link for link in re.findall(r"\]\(([^)#:]+)[)#]", README)}
    assert [link for link in links if not link.exists()] == []
    assert set((TOP / "docs").glob("*.md")) <= links
