"""A tiny simulated service whose data ends yesterday, and a consumer of what it publishes."""

import hashlib
import io
import json
import shutil
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

import duckdb
import fsspec
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from recsys_dagster.cli.main import recsys
from recsys_dagster.store import literal
from recsys_dagster.workspace import Workspace, open_workspace
from tests import services

DAY = timedelta(days=1)
TODAY = datetime.now(UTC).date()
YESTERDAY = TODAY - DAY  # has views, but nothing yet says that it is whole
NEWER, OLDER = TODAY - 2 * DAY, TODAY - 3 * DAY
DAYS = 15
PERSON = "a-long-and-unique-id-5f0c2e9d"


def write(folder: Path, **service) -> Path:
    """Write the service's files, with one busy viewer renamed to PERSON."""
    size = {"users": 80, "titles": 80, "views": 900, "days": DAYS, "horizon_days": 3}
    file = services.warehouse(folder, **{**size, "start": TODAY - DAYS * DAY, **service})
    views, shown = literal(folder / "unique_viewed_series/*/*.csv"), folder / "impressions.parquet"
    with duckdb.connect() as db:
        [(busy,)] = db.execute(f"select mode(profile_id) from read_csv({views}, all_varchar = 1)").fetchall()
        renamed = f"replace(profile_id, '{busy}', '{PERSON}') as profile_id"
        pq.write_table(db.sql(f"select * replace ({renamed}) from {literal(shown)}").to_arrow_table(), shown)
    for table in folder.rglob("*.csv"):
        table.write_text(table.read_text().replace(f'\n"{busy}"', f'\n"{PERSON}"'))
    return services.configure(file, list_size=5, publish={"path": "out"}, runtime={"threads": 1})


@pytest.fixture(scope="session")
def live_original(made_once):
    def fill(folder):
        file = write(folder)
        assert command(file, "run", "--cutoff", OLDER, "--until", NEWER).exit_code == 0

    return made_once("live", fill)


@pytest.fixture
def live(live_original, tmp_path) -> Workspace:
    """The service with OLDER and NEWER built and published. A test may change it."""
    return open_workspace(shutil.copytree(live_original, tmp_path / "live") / "project.toml")


def command(project: Workspace | Path, *arguments):
    """Run `recsys` in this process."""
    file = project.project.file if isinstance(project, Workspace) else project
    environment = {"RECSYS_PROJECT": str(file), "RECSYS_HOME": None}
    return CliRunner().invoke(recsys, list(map(str, arguments)), env=environment, catch_exceptions=False)


def reconfigured(workspace: Workspace, **keys) -> Workspace:
    return open_workspace(services.configure(workspace.project.file, **keys))


def add_dump(workspace: Workspace, changes: str = "", where: str = "true") -> None:
    """Export today's catalogue: the newest dump's rows that pass `where`, with `changes` as a SQL REPLACE."""
    dumps = workspace.project.folder / "item_information_table"
    newest, today = max(dumps.iterdir()), dumps / f"snapshot_date={TODAY}"
    replaced = f"replace ({changes})" if changes else ""
    with duckdb.connect() as db:
        source = f"read_parquet('{newest}/000.parquet', hive_partitioning = false)"
        rows = db.sql(f"select * {replaced} from {source} where {where}").to_arrow_table()
    today.mkdir(exist_ok=True)
    pq.write_table(rows, today / "000.parquet")


def add_view(workspace: Workspace, day, user: str = "a-newcomer") -> None:
    """Add a view to the newest dump."""
    file = max((workspace.project.folder / "unique_viewed_series").glob("*/*.csv"))
    _, series, offer, _ = file.read_text().splitlines()[1].split(",")
    with file.open("a") as rows:
        rows.write(f'"{user}",{series},{offer},{day}\n')


def consume(root: Workspace | Path | str, **storage_options) -> tuple[dict, list[dict]]:
    """Read the manifest and the lists in force as a service would, verifying every checksum."""
    root = root.project.folder / "out" if isinstance(root, Workspace) else root
    files, root = fsspec.url_to_fs(str(root), **storage_options)
    path = f"{root}/{json.loads(files.cat_file(f'{root}/latest'))['manifest']}"
    manifest, rows = json.loads(files.cat_file(path)), []
    for shard in [*manifest["shards"], manifest["default_list"]]:
        content = files.cat_file(f"{path.rpartition('/')[0]}/{shard['path']}")
        assert hashlib.sha256(content).hexdigest() == shard["sha256"]
        if manifest["format"] == "parquet":
            found = pq.ParquetFile(io.BytesIO(content)).read().to_pylist()
        else:
            found = [json.loads(line) for line in content.splitlines()]
        assert len(found) == shard["rows"]
        rows += found
    assert sum("user_id" in row for row in rows) == manifest["rows"]
    return manifest, rows


def part_of(workspace: Workspace, key: str) -> list[dict]:
    """Return the rows of another part of the Parquet set in force, such as `similar`."""
    folder, shards = live_set(workspace), consume(workspace)[0][key]
    files = [folder / shard["path"] for shard in (shards if isinstance(shards, list) else [shards])]
    return [row for file in files for row in pq.ParquetFile(file).read().to_pylist()]


def lists_of(rows: list[dict]) -> dict[str | None, list[tuple[str, str]]]:
    """Return each user's series and offers in rank order; the default list is under None."""
    lists = {}
    for row in sorted(rows, key=lambda row: row["rank"]):
        lists.setdefault(row.get("user_id"), []).append((row["series_id"], row["service_type"]))
    return lists


def published(workspace: Workspace):
    return lists_of(consume(workspace)[1])


def most_listed(workspace: Workspace, offer: str = "SVOD") -> str:
    listed = Counter(item for items in published(workspace).values() for item in items if item[1] == offer)
    return listed.most_common(1)[0][0][0]


def series_in(workspace: Workspace) -> set[str]:
    return {series for items in published(workspace).values() for series, _ in items}


def live_set(workspace: Workspace) -> Path:
    out = workspace.project.folder / "out"
    return (out / json.loads((out / "latest").read_text())["manifest"]).parent
