"""Every reply, kept in `records/llm_replies` from the moment it arrives.

A run appends to a journal, one line a reply, and turns it into a Parquet file when it ends.
The journal of a killed run is turned by the next.
"""

import json
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Any

import pyarrow as pa

from recsys_dagster.store import Connection, Store
from recsys_dagster.store.records import append_record, record_files

KIND = "llm_replies"
_TEXTS = (
    *("request_id", "job", "user_id", "item_id", "profile_version", "item_version"),
    *("prompt_version", "rubric", "model", "model_version", "status", "raw_response", "answer"),
)
_COUNTS = ("retries", "max_reply_tokens", "prompt_tokens", "completion_tokens")
SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in _TEXTS),
        *((name, pa.int32()) for name in _COUNTS),
        ("temperature", pa.float64()),
        ("asked_at", pa.timestamp("us", "UTC")),
    ]
)


def define_records(db: Connection, store: Store, kind: str, schema: pa.Schema) -> None:
    """Make the records of a kind readable as `recorded_<kind>`, even if there are none."""
    import pyarrow.dataset as ds  # it imports pandas

    db.register(f"recorded_{kind}", ds.dataset([str(file) for file in record_files(store, kind)], schema))


def seal_journals(store: Store) -> None:
    """Turn what killed runs left into Parquet, once no other run is asking."""
    with store.lock(KIND):
        _seal(store)


@contextmanager
def journal(store: Store) -> Iterator[Callable[[Iterable[dict[str, Any]]], None]]:
    """Yield a function that puts replies on disk. Runs take turns, so no two buy the same reply."""
    path, writing = store.records / KIND / "journal.jsonl", threading.Lock()

    def append(rows: Iterable[dict[str, Any]]) -> None:
        lines = "".join(json.dumps(row, ensure_ascii=False, default=str) + "\n" for row in rows)
        with writing, path.open("ab") as file:
            file.write(lines.encode(errors="replace"))  # a reply may hold half of a surrogate pair
            file.flush()
            os.fsync(file.fileno())

    store.initialise()
    path.parent.mkdir(exist_ok=True)
    with store.lock(KIND):
        _seal(store)
        try:
            yield append
        finally:
            _seal(store)


def _seal(store: Store) -> None:
    for path in (store.records / KIND).glob("*.jsonl"):
        rows = []
        for line in path.read_bytes().split(b"\n"):
            with suppress(ValueError):  # a kill can cut the last line short
                row = json.loads(line)
                rows.append(row | {"asked_at": datetime.fromisoformat(row["asked_at"])})
        if rows:
            append_record(store, KIND, pa.Table.from_pylist(rows, SCHEMA))
        path.unlink()
