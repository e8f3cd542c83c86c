"""What is worked out for an earlier date, kept between runs apart from the published partitions."""

import json
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from recsys_dagster.project import Project
from recsys_dagster.project.reads import read_again, settings_read
from recsys_dagster.store.files import atomically

ROWS, TUNINGS = "training_rows", "tunings"


def load(project: Project, path: Path, fingerprint: str) -> tuple[pa.Table, dict[str, Any]] | None:
    """Return what was saved, unless its inputs or the settings that it read have changed."""
    try:
        with pq.ParquetFile(path) as file:
            about = json.loads(file.schema_arrow.metadata[b"about"])
            if about.pop("fingerprint") == fingerprint and read_again(project, about.pop("settings")):
                return file.read().replace_schema_metadata(), about
    except OSError, pa.ArrowException:  # absent or damaged
        pass
    return None


def save(project: Project, path: Path, fingerprint: str, rows: pa.Table, /, **about: object) -> None:
    about |= {"fingerprint": fingerprint, "settings": settings_read(project)}
    with atomically(path) as temporary:
        pq.write_table(
            rows.replace_schema_metadata({"about": json.dumps(about)}),
            temporary,
            compression="lz4",
            use_dictionary=["user_id", "series"],
            write_statistics=False,
        )
