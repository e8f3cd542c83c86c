import json
from pathlib import Path

import pytest

from tests import services
from tests.live_service import DAY, NEWER, OLDER, PERSON, TODAY, add_view, command, reconfigured


def contents(folder: Path):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_prune_drops_old_cutoffs_but_no_record_open_window_or_published_cutoff(live):
    old = TODAY - 7 * DAY
    services.build(live.project.file, old)
    records, lists = contents(live.store.records), services.rows(live, "from reserve order by all", old)

    assert "Nothing to prune" in command(live, "prune").output
    assert "Would remove" in command(live, "prune", "--keep-days", 0, "--dry-run").output
    assert old in live.store.cutoffs("candidates")
    assert "Removed" in command(reconfigured(live, operations={"keep_days": 0}), "prune").output

    assert live.store.cutoffs("candidates") == [OLDER, NEWER]  # OLDER's window is open
    assert contents(live.store.records) == records
    assert services.rows(live, "from metrics", old)
    assert f"{old}                pruned" in command(live, "status").output
    services.build(live.project.file, old, up_to=["recommendations"])
    assert services.rows(live, "from reserve order by all", old) == lists


def test_status_tells_open_stale_and_failed_cutoffs(live):
    fresh = command(live, "status")
    assert fresh.exit_code == 0
    assert f"{OLDER} to {NEWER}  built, window open" in fresh.output

    add_view(live, NEWER)
    assert "its files have changed since" in command(live, "status").output
    command(live, "publish")  # reads the sources
    (live.project.folder / "profiles.csv").unlink()
    assert command(live, "run", "--cutoff", OLDER).exit_code == 1
    lines = command(live, "status").output.splitlines()
    assert any(str(NEWER) in line and "stale: rows changed" in line for line in lines)
    assert any(str(OLDER) in line and "failed" in line and "profiles.csv" in line for line in lines)


def test_status_fails_when_the_published_lists_are_stale(live):
    command(live, "publish", "--cutoff", OLDER)
    stale = command(live, "status")
    assert stale.exit_code == 1
    assert f"stale: those of {NEWER} were due" in stale.output


@pytest.mark.parametrize(
    "arguments",
    [["run", "--cutoff", NEWER], ["publish"], ["prune"], ["forget", "--user", PERSON], ["status"], ["env"]],
    ids=lambda arguments: arguments[0],
)
def test_a_store_of_a_newer_format_is_refused_untouched(live, arguments):
    (live.store.home / "format.json").write_text(json.dumps({"format": 99}))
    before = contents(live.project.folder)
    result = command(live, *arguments)
    assert result.exit_code == 1
    assert "format 99" in result.output
    assert contents(live.project.folder) == before
