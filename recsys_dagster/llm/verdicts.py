"""What people said of labels. A verdict is about two texts, so it outlasts a change of model or prompt."""

import pyarrow as pa

from recsys_dagster.llm.replies import define_records
from recsys_dagster.store import Connection, Store
from recsys_dagster.store.records import record_files

KIND = "llm_verdicts"
SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in ("pair", "user_id", "item_id", "auditor")),
        ("verdict", pa.int32()),
        ("recorded_at", pa.timestamp("us", "UTC")),
    ]
)


def define_verdicts(db: Connection, store: Store) -> None:
    """Define the macro `pair_of(profile_version, item_version)`, and `verdicts` with each pair's newest."""
    define_records(db, store, KIND, SCHEMA)
    # The leading letters stop a spreadsheet from reading a pair as a number.
    db.execute("""
        create or replace temp macro pair_of(profile, item) as 'pair-' || left(sha256(profile || item), 20);
        create or replace temp table verdicts as
        select pair, arg_max(verdict, recorded_at) as verdict from recorded_llm_verdicts group by pair""")


def verdicts_version(store: Store) -> list[str]:
    return [file.name for file in record_files(store, KIND)]
