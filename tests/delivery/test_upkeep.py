import json
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest

from recsys_dagster.store import literal
from tests import services
from tests.live_service import DAY, NEWER, OLDER, PERSON, TODAY, add_view, command, consume, reconfigured


def written(workspace):
    folders = (workspace.store.home, workspace.project.folder / "out")
    return sorted(file for folder in folders for file in folder.rglob("*") if file.is_file())


def contents(folder: Path):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def holds(file: Path, text: str) -> bool:
    """Search the bytes and, since they may be compressed, every row of every table and view."""
    if text.encode() in file.read_bytes():
        return True
    if file.suffix == ".parquet":
        return text in str(pq.ParquetFile(file).read().to_pylist())
    if file.suffix != ".duckdb":
        return False
    with duckdb.connect(file, read_only=True) as db:
        tables = db.execute("select table_name from duckdb_tables()").fetchall()
        search = 'select 1 from "{}" as whole_row where contains(whole_row::text, {}) limit 1'
        return any(db.execute(search.format(table, literal(text))).fetchall() for (table,) in tables)


def test_forget_leaves_no_trace_and_later_runs_leave_the_person_out(live):
    others = f"from recommendations where user_id != '{PERSON}' order by all"
    [(code,)] = services.rows(live, f"select user_code from listed_users where user_id = '{PERSON}'", NEWER)
    lists_before, published_before = services.rows(live, others, NEWER), consume(live)[1]
    found = {
        file.parts[len(live.project.folder.parts) :][:3] for file in written(live) if holds(file, PERSON)
    }
    assert found >= {(".recsys", "records", "serving_log"), (".recsys", "records", "archive_views")}

    result = command(live, "forget", "--user", PERSON)
    assert result.exit_code == 0
    assert PERSON not in result.output
    assert [file for file in written(live) if holds(file, PERSON)] == []
    assert services.rows(live, f"from candidate_rows where user_code = {code}", NEWER) == []
    assert services.rows(live, "from recommendations order by all", NEWER) == lists_before
    assert consume(live)[1] == [row for row in published_before if row.get("user_id") != PERSON]
    assert services.rows(live, "from user_histories_file.listed_users where user_code != rowid", NEWER) == []

    assert command(live, "run", "--cutoff", NEWER).exit_code == 0
    assert [file for file in written(live) if holds(file, PERSON)] == []


def test_forgetting_a_stranger_changes_no_table(live):
    before = contents(live.store.derived)
    assert "in no stored file" in command(live, "forget", "--user", "o'brien; --").output
    assert contents(live.store.derived) == before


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
