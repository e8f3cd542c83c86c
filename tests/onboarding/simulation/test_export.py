from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import duckdb
import pytest
from click.testing import CliRunner

from recsys_dagster.cli.main import recsys
from recsys_dagster.onboarding.simulation.demo import demo_project
from recsys_dagster.onboarding.simulation.export import write_event_log, write_warehouse
from recsys_dagster.onboarding.simulation.news import write_news
from recsys_dagster.onboarding.simulation.tv import write_tv
from recsys_dagster.project import load_project
from tests.services import TINY


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    folder = write_warehouse(replace(TINY, titles=400, language="ja"), tmp_path_factory.mktemp("ja")).parent
    db = duckdb.connect()
    db.execute(f"""
        set timezone = 'Asia/Tokyo';
        create table items as from '{folder}/item_information_table/*/*.parquet';
        create table views as from read_csv('{folder}/unique_viewed_series/*/*.csv', all_varchar = true);
        create table profiles as from '{folder}/profiles.csv';
        create table shown as from '{folder}/impressions.parquet'""")
    return lambda sql: db.execute(sql).fetchall()[0][0]


@pytest.mark.parametrize("write", [write_warehouse, write_event_log, write_tv])
def test_the_seed_decides_every_byte(tmp_path, write):
    seeds = {"first": 1, "again": 1, "other": 2}
    first, again, other = (
        contents(write(replace(TINY, seed=seed), tmp_path / name).parent) for name, seed in seeds.items()
    )
    assert first == again
    assert all(first[name] != other[name] for name in first)


@pytest.mark.parametrize("column", ["publish_end_at", "is_blacklist", "is_coming_soon", "description"])
def test_later_dumps_revise(export, column):
    changed = f"select 1 from items group by series_id, service_type having count(distinct {column}) > 1"
    assert export(f"select count(*) from ({changed})") > 0


@pytest.mark.parametrize(
    "rows",
    [
        "from items group by series_id, service_type having max(snapshot_date) < '2025-04-11'",
        "from items group by series_id having count(distinct service_type) = 2",
        "from items where publish_end_at = (snapshot_date + 1)::timestamptz",
        "from items where age_rating is null",
        "from items where avg_mood_tag is null",
        "from items where genre = 'ミステリー' and casts[1] similar to '俳優[0-9]+'",
        "from views group by profile_id, series_id having count(distinct last_viewing_date) > 1",
        "from views anti join profiles using (profile_id)",
        "from profiles anti join views using (profile_id)",
        "from profiles where age is null",
        "from profiles where offers is null",
    ],
)
def test_the_export_holds_the_hard_cases(export, rows):
    assert export(f"select count(*) from (select 1 {rows})") > 0


@pytest.mark.parametrize(
    "rows",
    [
        "from views group by snapshot_date, profile_id, series_id, service_type having count(*) > 1",
        "from views where last_viewing_date::date > snapshot_date::date",
        "from views join profiles using (profile_id) join items using (series_id) where age < age_rating",
        "from views join profiles using (profile_id) where offers = 'SVOD' and service_type = 'TVOD'",
        "from shown join items using (series_id, service_type) where shown_at < publish_start_at",
    ],
)
def test_the_export_is_consistent(export, rows):
    assert export(f"select count(*) from (select 1 {rows})") == 0


def test_concurrent_callers_simulate_the_demo_once(tmp_path):
    written = []

    def write(folder):
        written.append(folder)
        return write_news(folder)

    with ThreadPoolExecutor(4) as pool:
        files = set(pool.map(lambda _: demo_project(tmp_path / "demo", write), range(4)))
    assert len(written) == 1
    assert not load_project(files.pop()).learns_from_views


@pytest.mark.parametrize("shape", ["warehouse", "event-log", "views-only", "tv"])
def test_the_command_writes_even_the_smallest_service_and_never_overwrites(tmp_path, shape):
    arguments = [
        "simulate",
        str(tmp_path),
        f"--shape={shape}",
        "--users=1",
        "--titles=1",
        "--views=1",
        "--days=1",
    ]
    assert CliRunner().invoke(recsys, arguments).exit_code == 0
    assert (load_project(tmp_path / "project.toml").items is None) == (shape == "views-only")
    assert "is not empty" in CliRunner().invoke(recsys, arguments).output
