"""Earlier cutoffs' training rows, kept between runs apart from the published partitions."""

import json
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from recsys_dagster.project import Project
from recsys_dagster.project.reads import read_again, settings_read
from recsys_dagster.store import Store
from recsys_dagster.store.files import atomically

FOLDER = "training_rows"


@dataclass
class CutoffRows:
    rows: pa.Table
    groups: int
    order_totals: dict[str, float]
    """Each simple order's NDCG, summed over the groups."""


def _path(store: Store, cutoff: date) -> Path:
    return store.derived / FOLDER / f"{cutoff}.parquet"


def load_rows(project: Project, store: Store, cutoff: date, fingerprint: str) -> CutoffRows | None:
    try:
        with pq.ParquetFile(_path(store, cutoff)) as file:
            about = json.loads(file.schema_arrow.metadata[b"about"])
            is_current = about.pop("fingerprint") == fingerprint and read_again(
                project, about.pop("settings")
            )
            return CutoffRows(file.read(), **about) if is_current else None
    except OSError, pa.ArrowException:  # absent or damaged
        return None


def save_rows(project: Project, store: Store, cutoff: date, fingerprint: str, made: CutoffRows) -> None:
    about = {
        "fingerprint": fingerprint,
        "settings": settings_read(project),
        "groups": made.groups,
        "order_totals": made.order_totals,
    }
    rows = made.rows.replace_schema_metadata({"about": json.dumps(about)})
    with atomically(_path(store, cutoff)) as temporary:
        pq.write_table(
            rows, temporary, compression="lz4", use_dictionary=["user_id", "series"], write_statistics=False
        )
