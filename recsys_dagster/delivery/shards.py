"""Lists as files. A user's whole list is in one shard, in rank order."""

import hashlib
import math

from recsys_dagster.delivery.destination import Destination
from recsys_dagster.delivery.manifest import Manifest, Shard
from recsys_dagster.project import Project
from recsys_dagster.store import Connection, literal
from recsys_dagster.store.activity import scratch_folder
from recsys_dagster.store.item_columns import AUDIENCE, listed_columns

USERS_PER_SHARD = 100_000
DETAILS = "join (select item_id, key, carried from items_now) using (item_id)"
COPY_OPTIONS = {"parquet": "format parquet, compression zstd", "jsonl": "format json"}


def write_set(db: Connection, project: Project, destination: Destination, manifest: Manifest) -> None:
    """Upload `lists` and then the manifest, to which the files are added."""
    item = listed_columns(project)
    arm = ", experiment, arm" if project.experiment else ""
    source = f"lists {DETAILS}"
    count = math.ceil(manifest.users / USERS_PER_SHARD)
    listed = f"select user_id, {item}{arm} from {source} where user_id is not null"
    manifest.columns = {name: kind for name, kind, *_ in db.execute(f"describe {listed}").fetchall()}
    for number in range(count):
        rows = f"{listed} and hash(user_id) % {count} = {number} order by user_id, rank"
        manifest.shards.append(upload_shard(db, destination, manifest, f"lists-{number:05}", rows))
    rows = f"select {item} from {source} where user_id is null order by rank"
    manifest.default_list = upload_shard(db, destination, manifest, "default", rows)
    if db.execute("select 1 from default_audiences where audience > 0").fetchall():
        columns = f"{', '.join(AUDIENCE)}, {listed_columns(project, AUDIENCE)}"
        rows = f"select {columns} from audience_lists {DETAILS} order by audience, rank"
        manifest.audience_lists = upload_shard(db, destination, manifest, "audiences", rows)
    destination.write_manifest(manifest)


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
