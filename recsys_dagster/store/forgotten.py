"""People who asked to be forgotten, kept as salted hashes so that later runs leave them out."""

import hashlib
import secrets
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from recsys_dagster.errors import UserError
from recsys_dagster.store.connection import Connection, literal
from recsys_dagster.store.home import Store
from recsys_dagster.store.records import append_record, record_files

KIND = "forgotten"


def forgotten_hashes(store: Store) -> list[dict[str, str]]:
    """Return each forgotten person's `salt` and `hash`."""
    return [row for file in record_files(store, KIND) for row in _read(file)]


def unmarked(store: Store, user_ids: Iterable[str]) -> list[str]:
    """Return the IDs that no readable record has as forgotten."""
    salted = _by_salt(_readable_hashes(store))
    return [user for user in user_ids if not any(_hash(salt, user) in salted[salt] for salt in salted)]


def mark_forgotten(store: Store, *user_ids: str) -> None:
    if new := unmarked(store, user_ids):
        earlier = _readable_hashes(store)
        salt = earlier[0]["salt"] if earlier else secrets.token_hex(16)  # one salt: one hash per source row
        rows = [{"salt": salt, "hash": _hash(salt, user)} for user in new]
        append_record(store, KIND, pa.Table.from_pylist(rows))


def define_is_forgotten(db: Connection, store: Store) -> None:
    """Define the SQL macro `is_forgotten(user_id)`."""
    tests = [  # there is a second salt if a person was added while the first could not be read
        f"sha256({literal(salt)} || id) in ({', '.join(map(literal, sorted(hashes)))})"
        for salt, hashes in _by_salt(forgotten_hashes(store)).items()
    ]
    db.execute(f"create or replace temp macro is_forgotten(id) as {' or '.join(tests) or 'false'}")


def _read(file: Path) -> list[dict[str, str]]:
    try:
        return pq.ParquetFile(file).read().to_pylist()
    except (pa.ArrowException, OSError) as error:
        raise UserError(
            f"{file} says who was forgotten, and cannot be read: {error} Restore it from a backup."
        ) from None


def _readable_hashes(store: Store) -> list[dict[str, str]]:
    """A damaged record must not keep the next person from being forgotten."""
    rows = []
    for file in record_files(store, KIND):
        with suppress(UserError):
            rows += _read(file)
    return rows


def _by_salt(rows: list[dict[str, str]]) -> dict[str, set[str]]:
    hashes = defaultdict(set)
    for row in rows:
        hashes[row["salt"]].add(row["hash"])
    return hashes


def _hash(salt: str, user_id: str) -> str:
    return hashlib.sha256((salt + user_id).encode()).hexdigest()
