"""`recsys export`, `recsys sql` and the Python API, on a real run."""

import csv
import re
import subprocess
import sys
from datetime import datetime

import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import recsys_dagster
from recsys_dagster.cli.main import recsys
from recsys_dagster.delivery.browsing import browsing
from recsys_dagster.packaged import TOP
from recsys_dagster.store.export import write_rows
from tests import services


@pytest.fixture(autouse=True)
def project(built, monkeypatch, tmp_path, clean_environment):
    monkeypatch.setenv("RECSYS_PROJECT", str(built.project.file))
    monkeypatch.chdir(tmp_path)


def run(*words, status=0, **options):
    result = CliRunner().invoke(recsys, words, catch_exceptions=False, **options)
    assert result.exit_code == status, result.output
    return result.output


def test_lists_are_exported_by_user_and_rank_with_ids_as_text(built, tmp_path):
    expected = services.rows(
        built, "select user_id, rank::text, item_id from recommendations order by 1, rank"
    )
    assert f"{len(expected):,} rows" in run("export", "recommendations", "--to", "new/lists.csv")
    with (tmp_path / "new/lists.csv").open(encoding="utf-8") as file:
        assert [(row["user_id"], row["rank"], row["item_id"]) for row in csv.DictReader(file)] == expected


def test_every_table_can_be_exported_in_every_format(built, tmp_path):

    with browsing(built.project, built.store, None) as tables:
        assert {"views", "item_embeddings", "reserve", "ranker", "metrics"} <= set(tables.names)
        for name in tables.names:
            counts = {
                write_rows(tables.db, f"{tables.whole_table(name)} limit 20", tmp_path / f"t.{suffix}")
                for suffix in ("parquet", "csv", "jsonl")
            }
            assert counts == {pq.read_metadata("t.parquet").num_rows}, name


def test_sql_prints_ids_as_they_are_and_says_when_there_is_more():
    output = run("sql", "select '007' as id, E'a\\x1b[2Jb' as title from range(5);", "--max-rows", "2")
    assert output.splitlines()[2].split() == ["007", "a", "[2Jb"]
    assert "first 2 rows" in output


def test_sql_reads_standard_input_writes_a_file_and_sees_no_later_row():
    run("sql", "-", "--to", "last.parquet", input="select max(known_on) as last from views -- of this cutoff")
    assert pq.read_table("last.parquet")["last"].to_pylist() == [services.CUTOFF]


def test_sql_alone_lists_tables_and_columns():
    assert any(
        line.startswith("item_cards") and "card" in line.split(", ") for line in run("sql").splitlines()
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["export", "recomendations", "--to", "a.csv"], "Did you mean 'recommendations'"),
        (["export", "metrics", "--cutoff", "2025-03-05", "--to", "a.csv"], f"built at {services.CUTOFF}"),
        (["export", "metrics", "--to", "a.xlsx"], ".parquet"),
        (["sql", "from nothing"], "recommendations"),
        (["sql", "selec 1"], "syntax error"),
        (["sql", "from metrics", "--cutoff", "2025-03-05"], "recsys run --cutoff 2025-03-05"),
        (["sql", "delete from metrics_file.metrics"], "read-only"),
    ],
)
def test_a_mistake_gets_a_message_and_writes_nothing(words, message, tmp_path):
    assert message in run(*words, status=1)
    assert not list(tmp_path.iterdir())


def test_an_empty_store_says_how_to_fill_it_and_stays_empty(monkeypatch, tmp_path):
    monkeypatch.setenv("RECSYS_HOME", str(tmp_path / "home"))
    assert "No cutoff is built" in run("sql", "select 1", status=1)
    assert not list(tmp_path.iterdir())


def test_the_api_returns_data_frames(built, monkeypatch):
    monkeypatch.delenv("RECSYS_PROJECT")
    where = {"project": built.project.file}
    lists = recsys_dagster.read_table("recommendations", **where)
    assert lists["rank"].head(3).tolist() == [1, 2, 3]
    user = {"user": lists["user_id"][0]}
    query = "select item_id from recommendations where user_id = $user order by rank"
    one = recsys_dagster.read_sql(query, datetime(2025, 3, 28), parameters=user, **where)
    assert one["item_id"].tolist() == lists["item_id"].head(10).tolist()
    assert recsys_dagster.list_cutoffs(**where) == [services.CUTOFF]
    assert "item_cards" in recsys_dagster.list_tables("2025-03-28", **where)
    with pytest.raises(recsys_dagster.UserError, match="not a date"):
        recsys_dagster.read_table("metrics", "yesterday", **where)


def test_importing_the_package_and_its_commands_loads_nothing_heavy():
    heavy = "{'dagster', 'duckdb', 'numpy', 'pydantic'}"
    program = f"import sys, recsys_dagster.cli.main; assert not {heavy} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True, cwd=TOP)


def test_the_manual_names_every_command():
    manual = (TOP / "docs" / "commands.md").read_text(encoding="utf-8")
    assert set(re.findall(r"(?m)^\| `recsys ([a-z]+)", manual)) == set(recsys.commands)


@pytest.mark.parametrize("name", ["profiles.csv", "unique_viewed_series/{dump}/lists.csv"])
@pytest.mark.parametrize("words", [("export", "users"), ("sql", "from users")])
def test_a_source_is_never_written_over_or_added_to(built_copy, words, name):
    folder = built_copy.project.folder
    file = folder / name.format(dump=min((folder / "unique_viewed_series").iterdir()).name)
    before = file.exists() and file.read_bytes()
    assert "as your data" in run(
        *words, "--to", str(file), "--project", str(built_copy.project.file), status=1
    )
    assert (file.exists() and file.read_bytes()) == before


def test_a_command_says_when_it_falls_back_on_the_demo(tmp_path, monkeypatch):
    assert "the demo" not in run("sql", "select 1")
    monkeypatch.delenv("RECSYS_PROJECT")
    services.event_log(tmp_path / "recsys-demo")
    (tmp_path / "project.toml").touch()
    assert "the demo. For yours: export RECSYS_PROJECT=$PWD/project.toml" in run("sql", status=1)
