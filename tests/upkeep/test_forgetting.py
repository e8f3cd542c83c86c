import html
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import dagster as dg
import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from recsys_dagster.cli.main import recsys
from recsys_dagster.content.vector_cache import VectorCache
from recsys_dagster.orchestration.instance import open_instance
from recsys_dagster.store import connect, literal
from recsys_dagster.store.forgotten import define_is_forgotten, mark_forgotten
from recsys_dagster.store.records import append_record, record_files
from recsys_dagster.upkeep import erase
from tests import services
from tests.live_service import NEWER, OLDER, PERSON, command, consume, reconfigured


@pytest.fixture
def published(live):
    """The service with only its records and its sets, which is quick to clean."""
    for folder in ("derived", "reports", "dagster"):
        shutil.rmtree(live.store.home / folder)
    return live


def forget(workspace, *options):
    result = command(workspace, "forget", "--user", PERSON, *options)
    assert PERSON not in result.output
    return result


def traces(workspace):
    return [file for file in written(workspace) if holds(file, PERSON)]


def cut_short(file):
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])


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
    assert traces(live) == []
    assert services.rows(live, f"from candidate_rows where user_code = {code}", NEWER) == []
    assert services.rows(live, "from recommendations order by all", NEWER) == lists_before
    assert consume(live)[1] == [row for row in published_before if row.get("user_id") != PERSON]
    assert services.rows(live, "from user_histories_file.listed_users where user_code != rowid", NEWER) == []

    assert command(live, "run", "--cutoff", NEWER).exit_code == 0
    assert traces(live) == []


def test_an_id_that_is_found_nowhere_is_noted_and_changes_no_table(live):
    before = contents(live.store.derived)
    first = command(live, "forget", "--user", "o'brien; --")
    assert (first.exit_code, "in no stored file" in first.output) == (0, True)
    assert contents(live.store.derived) == before


def test_several_people_go_in_one_pass_which_a_dry_run_foretells_and_a_receipt_records(live):
    other = next(row["user_id"] for row in consume(live)[1] if row["user_id"] != PERSON)
    before = contents(live.project.folder)
    foretold = forget(live, "--user", other, "--dry-run")
    assert foretold.exit_code == 0
    assert contents(live.project.folder) == before

    done = forget(live, "--user", other)
    assert done.exit_code == 0
    listed = [{line for line in run.output.splitlines() if line.startswith("  ")} for run in (foretold, done)]
    assert listed[0] == listed[1]
    manifest, rows = consume(live)
    assert manifest["users"] == len({row.get("user_id") for row in rows} - {PERSON, other, None}) == 78
    [receipt] = record_files(live.store, "receipts")
    places = pq.read_table(receipt)["place"].to_pylist()
    assert len(places) == len(set(places))
    assert str(live.store.path("views")) in places and str(receipt) in done.output


@pytest.mark.parametrize("is_named", [True, False], ids=["a mistyped home", "no project"])
def test_no_store_is_made_up(live_original, tmp_path, monkeypatch, is_named):
    monkeypatch.chdir(tmp_path)
    named = ["--project", str(live_original / "project.toml")] if is_named else []
    environment = {"RECSYS_HOME": str(tmp_path / "mistyped")}
    result = CliRunner().invoke(recsys, ["forget", "--user", PERSON, *named], env=environment)
    assert result.exit_code == 1
    assert ("There is no store" if is_named else "No project is named") in result.output
    assert list(tmp_path.iterdir()) == []


def test_a_destination_that_is_not_mounted_fails_until_it_is_back(published, tmp_path):
    out = published.project.folder / "out"
    newest = consume(published)[0]["publication"]
    out.rename(tmp_path / "away")
    for _ in range(2):
        result = forget(published)
        assert (result.exit_code, newest in result.output, out.exists()) == (1, True, False)
    (tmp_path / "away").rename(out)
    assert forget(published).exit_code == 0
    assert traces(published) == []


def test_sets_at_an_earlier_path_must_be_cleaned_too(live):
    reconfigured(live, publish={"path": "new"})
    assert command(live, "publish").exit_code == 0
    shutil.rmtree(live.store.derived)
    assert forget(live).exit_code == 1
    assert forget(live, "--also", live.project.folder / "out").exit_code == 0
    assert traces(live) == []
    assert "Check --also" in forget(live, "--also", live.project.folder / "uot").output


def test_without_publish_sets_on_record_must_be_declared_deleted_once(published):
    file = published.project.file
    file.write_text(file.read_text().replace('[publish]\npath = "out"', ""))
    result = forget(published)
    assert (result.exit_code, "no [publish]" in result.output) == (1, True)
    assert forget(published, "--sets-deleted").exit_code == 0
    assert forget(published).exit_code == 0


def test_old_sets_are_missed_only_if_they_went_to_another_path(published):
    sets = published.project.folder / "out" / "sets"
    oldest, newest = sorted(sets.iterdir())
    for day in range(1, 7):
        copy = shutil.copytree(newest, sets / f"2100010{day}{newest.name[8:]}")
        manifest = copy / "manifest.json"
        manifest.write_text(manifest.read_text().replace(newest.name, copy.name))
    shutil.rmtree(oldest)
    assert forget(published).exit_code == 0
    assert traces(published) == []

    elsewhere = {"publication": [f"2000{oldest.name[4:]}"], "destination": ["another"]}
    append_record(published.store, "publications", pa.table(elsewhere))
    result = forget(published)
    assert (result.exit_code, elsewhere["publication"][0] in result.stderr) == (1, True)


def test_a_store_that_did_not_publish_the_lists_is_the_wrong_one(published):
    for kind in ("publications", "serving_log"):
        shutil.rmtree(published.store.records / kind)
    result = forget(published)
    assert (result.exit_code, "from another store" in result.output) == (1, True)


def test_damaged_files_that_can_be_rebuilt_are_removed(live):
    older, newer = sorted((live.project.folder / "out" / "sets").iterdir())
    damaged = [
        older / "manifest.json",
        next(newer.glob("lists-*")),
        next(live.store.derived.glob("training_rows/*.parquet")),
        live.store.path("users"),
        live.store.path("user_histories", NEWER),
        live.store.reports / str(NEWER) / "index.html",
    ]
    [(code,)] = services.rows(live, f"select user_code from listed_users where user_id = '{PERSON}'", NEWER)
    for file in damaged:
        cut_short(file)
    live.store.path("recommendations", OLDER).write_bytes(b"")

    assert forget(live).exit_code == 0
    assert [file for file in damaged if file.exists()] == traces(live) == []
    if (candidates := live.store.path("candidates", NEWER)).exists():
        with duckdb.connect(candidates, read_only=True) as db:
            assert db.execute(f"from candidate_rows where user_code = {code}").fetchall() == []
    assert forget(live).exit_code == 0


@pytest.mark.parametrize("name", ["manifest.json", "lists-*"])
def test_publish_repairs_the_set_in_force_after_its_damaged_file_is_removed(live, name):
    others = [row for row in consume(live)[1] if row.get("user_id") != PERSON]
    for file in live.store.derived.rglob(f"{OLDER}.duckdb"):
        file.unlink()  # to be quick
    cut_short(max((live.project.folder / "out" / "sets").glob(f"*/{name}")))
    result = forget(live)
    assert (result.exit_code, "run `recsys publish`" in result.output) == (0, True)
    assert command(live, "publish").exit_code == 0
    assert consume(live)[1] == others


def test_damaged_records_are_kept_and_named_and_stop_nothing_else(published):
    store = published.store
    mark_forgotten(store, "an earlier leaver")
    kinds = ("forgotten", "publications", "serving_log", "archive_views")
    whole = {file: file.read_bytes() for file in (record_files(store, kind)[0] for kind in kinds)}
    for file in whole:
        cut_short(file)
    whole[history := store.home / "dagster" / "runs.db"] = b""
    history.parent.mkdir()
    history.write_text("not a database")
    whole[stray := store.records / "serving_log" / "copy.bak"] = b""
    stray.write_text(f"x{PERSON}x")

    result = forget(published)
    assert result.exit_code == 1
    assert all(file.exists() and str(file) in result.output for file in whole)
    assert [file for file in written(published) if file not in whole and holds(file, PERSON)] == []

    for file, content in whole.items():
        file.write_bytes(content)
    assert forget(published).exit_code == 0
    assert traces(published) == []
    with connect(published.project) as db:
        define_is_forgotten(db, store)
        asked = "select is_forgotten(unnest(?))"
        assert db.execute(asked, [["an earlier leaver", PERSON, "7"]]).fetchall() == [(1,), (1,), (0,)]


def test_a_second_run_finishes_a_file_that_names_them_only_by_code(live, monkeypatch):
    [(code,)] = services.rows(live, f"select user_code from listed_users where user_id = '{PERSON}'", NEWER)
    for file in live.store.derived.rglob(f"{OLDER}.duckdb"):
        file.unlink()  # to be quick
    stuck, atomically = live.store.path("candidates", NEWER), erase.atomically

    def full_disk(file):
        if file == stuck:
            raise duckdb.IOException("No space left on device")
        return atomically(file)

    with monkeypatch.context() as patch:
        patch.setattr(erase, "atomically", full_disk)
        result = forget(live)
    assert (result.exit_code, f"{stuck}: No space" in result.output) == (1, True)
    assert forget(live).exit_code == 0
    assert services.rows(live, f"from candidate_rows where user_code = {code}", NEWER) == []


def test_vectors_go_when_the_profiles_that_name_them_are_lost(published):
    reconfigured(published, users={"profile": ["profile_id"]})
    cache = VectorCache(published.store, "model")
    cache.add(pa.table({"key": [b"a profile's hash"]}))
    assert forget(published).exit_code == 0
    assert list(cache.folder.iterdir()) == []


def test_an_id_that_old_notes_quote_leaves_every_file(live):
    note = "Set aside 2 rows: unreadable day (a.csv line 7: {}; a.csv line 9: '31/31/31')."
    quoting, cleaned = note.format(repr(PERSON)), note.replace(": {}", "")
    with duckdb.connect(live.store.path("catalog")) as db:  # it has no row about a person
        about = json.loads(db.execute("from _about").fetchall()[0][0]) | {"notes": [quoting]}
        db.execute("update _about set about = ?", [json.dumps(about)])
    page = live.store.reports / str(NEWER) / "index.html"
    page.write_text(page.read_text().replace("</body>", f"<li>{html.escape(quoting)}</li></body>"))
    log = live.store.home / "dagster" / "storage" / "run" / "compute_logs" / "step.err"
    log.parent.mkdir(parents=True)
    log.write_text(f"{quoting}\n")

    index = live.store.home / "dagster" / "history" / "runs" / "index.db"
    with closing(sqlite3.connect(index)) as held_open:  # as by the UI, so that the write-ahead log stays
        held_open.execute("select count(*) from event_logs").fetchall()
        with open_instance(live.store) as instance:
            kept, deleted = instance.get_runs()
            for run in (kept, deleted):
                instance.report_engine_event(quoting, run)
            instance.delete_run(deleted.run_id)
            instance.report_runless_asset_event(dg.AssetMaterialization("views", description=quoting))
        assert forget(live).exit_code == 0
        assert traces(live) == []

    with open_instance(live.store) as instance:
        assert instance.all_logs(kept.run_id)[-1].get_dagster_event().message == cleaned
    assert json.loads(services.rows(live, "from catalog_file._about", NEWER)[0][0])["notes"] == [cleaned]
    assert cleaned in html.unescape(page.read_text())
    assert log.read_text() == f"{cleaned}\n"
