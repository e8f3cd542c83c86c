"""Lists as files. A user's whole list is in one shard, in rank order."""

import hashlib
import math
from functools import partial

from recsys_dagster.delivery.destination import Destination
from recsys_dagster.delivery.manifest import Manifest, Shard
from recsys_dagster.project import Project
from recsys_dagster.store import Connection, fetch_value, has_table, literal
from recsys_dagster.store.activity import scratch_folder
from recsys_dagster.store.item_columns import AUDIENCE, DETAILS, listed_columns, shelf_columns

KEYS_PER_SHARD = 100_000  # users or titles
COPY_OPTIONS = {"parquet": "format parquet, compression zstd", "jsonl": "format json"}


def write_set(db: Connection, project: Project, destination: Destination, manifest: Manifest) -> None:
    """Upload `lists` and then the manifest, to which the files are added."""
    item = listed_columns(project)
    arm = ", experiment, arm" if project.experiment else ""
    source = f"lists {DETAILS}"
    listed = f"select user_id, {item}{arm} from {source} where user_id is not null"
    manifest.columns = _columns(db, listed)
    upload = partial(_upload_in_shards, db, destination, manifest)
    manifest.shards = upload("lists", listed, manifest.users, "user_id", "rank")
    rows = f"select {item} from {source} where user_id is null order by rank"
    manifest.default_list = upload_shard(db, destination, manifest, "default", rows)
    if db.execute("select 1 from default_audiences where audience > 0").fetchall():
        columns = f"{', '.join(AUDIENCE)}, {listed_columns(project, AUDIENCE)}"
        rows = f"select {columns} from audience_lists {DETAILS} order by audience, rank"
        manifest.audience_lists = upload_shard(db, destination, manifest, "audiences", rows)
    if has_table(db, "pages"):
        rows = f"select user_id, {shelf_columns(project)} from pages {DETAILS} where user_id is not null"
        manifest.shelf_columns = _columns(db, rows)
        manifest.shelves = upload("shelves", rows, max(manifest.users, 1), "user_id", "shelf_rank, rank")
        columns = f"audience, {', '.join(AUDIENCE)}, {shelf_columns(project, ('audience', *AUDIENCE))}"
        rows = f"select {columns} from default_pages {DETAILS} order by audience, shelf_rank, rank"
        manifest.default_shelves = upload_shard(db, destination, manifest, "newcomers", rows)
    if has_table(db, "similar_items"):
        titles = fetch_value(db, "select count(item_id) from neighbour_terms")
        manifest.similar = upload("similar", "from similar_items", max(titles, 1), "series", "rank")
    destination.write_manifest(manifest)


def _columns(db: Connection, rows: str) -> dict[str, str]:
    return {name: kind for name, kind, *_ in db.execute(f"describe {rows}").fetchall()}


def _upload_in_shards(
    db: Connection,
    destination: Destination,
    manifest: Manifest,
    stem: str,
    rows: str,
    keys: int,
    key: str,
    order: str,
) -> list[Shard]:
    count = math.ceil(keys / KEYS_PER_SHARD)
    part = f"from ({rows}) where hash({key}) % {count} = "
    return [
        upload_shard(
            db, destination, manifest, f"{stem}-{number:05}", f"{part}{number} order by {key}, {order}"
        )
        for number in range(count)
    ]


def upload_shard(db: Connection, destination: Destination, manifest: Manifest, stem: str, rows: str) -> Shard:
    """The name holds the checksum, so that a name never stands for two contents."""
    with scratch_folder() as folder:
        file = folder / stem
        [(count,)] = db.execute(
            f"copy ({rows}) to {literal(file)} ({COPY_OPTIONS[manifest.format]})"
        ).fetchall()
        with file.open("rb") as written:
            checksum = hashlib.file_digest(written, "sha256").hexdigest()
        file = file.rename(folder / f"{stem}-{checksum[:8]}.{manifest.format}")
        destination.upload(manifest.publication, file)
    return Shard(path=file.name, rows=count, sha256=checksum)
