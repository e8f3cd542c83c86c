"""People who asked to be forgotten, kept as salted hashes so that later runs leave them out."""

import hashlib
import secrets

import pyarrow as pa
import pyarrow.parquet as pq

from recsys_dagster.store.connection import Connection, literal
from recsys_dagster.store.home import Store
from recsys_dagster.store.records import append_record, record_files

KIND = "forgotten"


def forgotten_hashes(store: Store) -> list[dict[str, str]]:
    """Return each forgotten person's `salt` and `hash`."""
    return [row for file in record_files(store, KIND) for row in pq.read_table(file).to_pylist()]


def mark_forgotten(store: Store, user_id: str) -> None:
    earlier = forgotten_hashes(store)
    salt = earlier[0]["salt"] if earlier else secrets.token_hex(16)  # one salt: one hash per source row
    hashed = hashlib.sha256((salt + user_id).encode()).hexdigest()
    append_record(store, KIND, pa.table({"salt": [salt], "hash": [hashed]}))


def define_is_forgotten(db: Connection, store: Store) -> None:
    """Define the SQL macro `is_forgotten(user_id)`."""
    rows = forgotten_hashes(store)
    hashes = ", ".join(literal(row["hash"]) for row in rows)
    test = f"sha256({literal(rows[0]['salt'])} || id) in ({hashes})" if rows else "false"
    db.execute(f"create or replace temp macro is_forgotten(id) as {test}")
