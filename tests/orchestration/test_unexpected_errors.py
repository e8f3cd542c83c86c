import errno
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

from recsys_dagster.errors import UserError
from recsys_dagster.machine_errors import machine_errors_explained
from tests.dagster_dev import CHECKOUT, DAGSTER, shared_environment
from tests.live_service import NEWER, consume, reconfigured

PLUGIN = """
from recsys_dagster.ranking.features import Feature

def compute(batch, candidates):
    {}

faulty = Feature("faulty", family="interaction", per="pair", compute=compute, meaning="It fails.")
"""


@pytest.mark.parametrize(
    ("through", "statement"),
    [
        ("recsys", "raise ValueError('Permission denied')"),
        ("recsys", "raise SystemExit(0)"),
        ("dagster", "raise ValueError('Permission denied')"),
    ],
)
def test_a_feature_that_raises_ends_the_run_with_its_traceback(live, through, statement):
    before = consume(live)
    (live.project.folder / "house.py").write_text(PLUGIN.format(statement))
    reconfigured(live, ranking={"features": ["retrieval", "house:faulty"]})
    programs = {
        "recsys": [Path(sys.executable).with_name("recsys"), "run", "--cutoff"],
        "dagster": [*DAGSTER, "asset", "materialize", "-m", "recsys_dagster", "--select", "*", "--partition"],
    }
    result = subprocess.run(
        [*programs[through], str(NEWER)],
        cwd=CHECKOUT,
        env=shared_environment(live.project.file),
        capture_output=True,
        text=True,
        timeout=200,
    )
    assert result.returncode == 1
    assert 'house.py", line 5, in compute' in result.stderr
    assert consume(live) == before


def refuse():
    raise PermissionError(errno.EACCES, "Permission denied", "weights.bin")


def raise_in_a_cycle():
    first, second = ValueError("one"), KeyError("two")
    first.__cause__, second.__cause__ = second, first
    raise first


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        (
            lambda: duckdb.sql("select 'No space left on device'::integer").fetchall(),
            duckdb.ConversionException,
        ),
        (refuse, PermissionError),
        (raise_in_a_cycle, ValueError),
        (lambda: Path("/dev/full").write_text("x"), UserError),
    ],
    ids=["words in the data", "a plug-in's own file", "a cycle of causes", "a full disk"],
)
def test_only_the_machines_own_errors_lose_their_traceback(fault, kind):
    if kind is UserError and not Path("/dev/full").exists():
        pytest.skip("this system has no device that is always full")
    with pytest.raises(kind), machine_errors_explained():
        fault()
