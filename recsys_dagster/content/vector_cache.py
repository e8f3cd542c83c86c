"""Vectors by the hash of their text: a folder of Arrow files for each model and revision."""

import uuid
from pathlib import Path
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc

from recsys_dagster.content.locating import Model
from recsys_dagster.store import Store
from recsys_dagster.store.files import PARTIAL, atomically

FOLDER = "vector_cache"
# Raise it when a change to the encoder changes the bytes of a vector.
ENCODER_VERSION = 1
# Each day adds a small file. Past this many, they become one.
MOST_SMALL_FILES = 32
SMALL_FILE_BYTES = 32 * 2**20


class VectorCache:
    """Its user holds `lock`, so two runs never embed one text twice."""

    def __init__(self, store: Store, name: str) -> None:
        self.folder = store.derived / FOLDER / name
        self.lock = store.lock(f"{FOLDER}-{name}")

    @classmethod
    def of(cls, store: Store, model: Model) -> Self:
        return cls(store, f"{model.short_name}-{model.revision[:20]}-v{ENCODER_VERSION}")

    @classmethod
    def every(cls, store: Store) -> list[Self]:
        return [cls(store, folder.name) for folder in (store.derived / FOLDER).glob("*")]

    def find(self, keys: pa.Array) -> list[pa.Table]:
        """Return the stored rows that have one of `keys`. Files are mapped, so other rows cost no memory."""
        stored = (table for file in sorted(self.folder.glob("*.arrow")) if (table := _read(file)))
        return [table.filter(pc.is_in(table["key"], keys)) for table in stored]

    def add(self, rows: pa.Table) -> None:
        with (
            atomically(self.folder / f"{uuid.uuid4().hex}.arrow") as temporary,
            pa.ipc.new_file(temporary, rows.schema) as writer,
        ):
            writer.write_table(rows.combine_chunks())

    def remove(self, keys: pa.Array) -> None:
        for file in list(self.folder.glob("*.arrow")):
            if table := _read(file):
                kept = table.filter(pc.invert(pc.is_in(table["key"], keys)))
                if len(kept) < len(table):
                    self.add(kept)
                    file.unlink()

    def tidy(self) -> None:
        """Remove what killed runs left, and merge small files. A kill here only repeats rows."""
        for leftover in self.folder.glob(f".*{PARTIAL}"):
            leftover.unlink()
        small = [file for file in self.folder.glob("*.arrow") if file.stat().st_size < SMALL_FILE_BYTES]
        if len(small) > MOST_SMALL_FILES:
            self.add(pa.concat_tables(table for file in small if (table := _read(file))))
            for file in small:
                file.unlink(missing_ok=True)


def _read(file: Path) -> pa.Table | None:
    try:
        return pa.ipc.open_file(pa.memory_map(str(file))).read_all()
    except (pa.ArrowException, OSError) as error:
        if getattr(error, "errno", None):  # the system's fault: Arrow's own OSError has no number
            raise
        file.unlink()  # damaged: its texts are embedded again
        return None
