"""A blocked title is gone from every way out, with nothing built again."""

import duckdb
import pytest
from click.testing import CliRunner

import recsys_dagster
from recsys_dagster.cli.main import recsys
from tests import services


@pytest.fixture
def blocked(built_copy):
    """The project file, and a title that both heads a list and is named in reasons, with that list's user."""
    [(series, name, user)] = services.rows(
        built_copy,
        """select series, name, min(user_id) from reserve join ranked_titles using (series)
           where rank = 1 and series in (select reason_series from reserve where rank <= 10)
           group by all order by all limit 1""",
    )
    return (
        services.configure(built_copy.project.file, publish={"path": "out", "blocked": [series]}),
        series,
        name,
        user,
    )


def say(file, *arguments):
    result = CliRunner().invoke(recsys, ["--project", str(file), *map(str, arguments)])
    assert result.exit_code == 0, result.output
    return result.output


def test_exports_python_and_show_leave_it_out(blocked, built, tmp_path):
    file, series, name, user = blocked
    say(file, "export", "recommendations", "--to", tmp_path / "lists.parquet")
    exported = duckdb.read_parquet(str(tmp_path / "lists.parquet")).df()
    assert exported.equals(recsys_dagster.read_table("recommendations", project=file))
    assert series not in set(exported.series) | set(
        recsys_dagster.read_table("default_list", project=file).series
    )
    assert not exported.reason.str.endswith(name).any()
    assert [(len(exported),)] == services.rows(built, "select count(*) from recommendations")
    assert exported[exported.user_id == user]["rank"].tolist() == list(range(1, 11))

    answer = say(file, "show", "--user", user, "--item", series)
    assert "is blocked" in answer and "Listed" not in answer
    assert series not in say(file, "show", "--user", user)


def test_the_published_set_and_the_report_leave_it_out(blocked, tmp_path):
    file, series, name, _ = blocked
    workspace = services.build(file)
    published = duckdb.read_parquet(str(file.parent / "out/sets/*/*.parquet"), union_by_name=True).df()
    assert series not in set(published.series)
    assert not published.reason.str.endswith(name).any()
    assert (
        f"viewed {name}<" not in (workspace.store.reports / str(services.CUTOFF) / "index.html").read_text()
    )
