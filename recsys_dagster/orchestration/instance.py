"""The Dagster instance in RECSYS_HOME/dagster, which holds the history of runs."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import dagster as dg
import sqlalchemy
import yaml
from dagster._core.storage.event_log import SqliteEventLogStorage

from recsys_dagster.packaged import TOP
from recsys_dagster.store import Store, Workspace


def dagster_home(store: Store) -> Path:
    """Return the instance's folder. A new one appears whole, whoever else is starting or is killed."""
    home, draft = store.home / "dagster", store.home / ".dagster-draft"
    with store.lock("dagster"):
        if not home.exists():
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            shutil.copyfile(TOP / "dagster.yaml", draft / "dagster.yaml")
            with dg.DagsterInstance.from_config(str(draft)) as instance:
                instance.get_runs_count()  # the databases are made on first use
            draft.rename(home)
        elif not (home / "dagster.yaml").exists():
            shutil.copyfile(TOP / "dagster.yaml", home / "dagster.yaml")
    return home


def environment(workspace: Workspace) -> dict[str, str]:
    """Return the variables that point Dagster's commands at this project, store and history."""
    return {
        "RECSYS_PROJECT": str(workspace.project.file),
        "RECSYS_HOME": str(workspace.store.home),
        "DAGSTER_HOME": str(dagster_home(workspace.store)),
    }


def open_instance(store: Store) -> dg.DagsterInstance:
    """Return the instance, set up for runs in this process."""
    home = dagster_home(store)
    # Capturing output would take the terminal from the progress bars.
    overrides: dict[str, Any] = {
        "compute_logs": {
            "module": "dagster._core.storage.noop_compute_log_manager",
            "class": "NoOpComputeLogManager",
        }
    }
    if not {"storage", "event_log_storage"} & set(yaml.safe_load((home / "dagster.yaml").read_text()) or ()):
        overrides["event_log_storage"] = {
            "module": __name__,
            "class": ConnectedEventLog.__name__,
            "config": {"base_dir": str(home / "history" / "runs")},
        }
    return dg.DagsterInstance.local_temp(str(home), overrides)  # a folder that it is given is not temporary


class ConnectedEventLog(SqliteEventLogStorage):
    """Dagster's SQLite event log, in the same files, without a new engine and an fsync per event.

    It saves half a CPU-second a run, a third of the work of one that finds all up to date. `_connect` is
    private, so pyproject.toml pins Dagster's minor version and `test_instance.py` fails when it moves.
    """

    def __init__(self, base_dir: str, inst_data: Any = None) -> None:
        self._engines: dict[str, sqlalchemy.Engine] = {}
        super().__init__(base_dir, inst_data)

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> ConnectedEventLog:
        return cls(inst_data=inst_data, **config_value)

    @contextmanager
    def _connect(self, shard: str) -> Iterator[sqlalchemy.Connection]:
        if shard not in self._engines:
            with super()._connect(shard):  # makes the shard's tables
                pass
            engine = sqlalchemy.create_engine(self.conn_string_for_shard(shard), connect_args={"timeout": 30})
            sqlalchemy.event.listen(
                engine, "connect", lambda db, _: db.execute("pragma synchronous = normal")
            )
            self._engines[shard] = engine
        with self._engines[shard].begin() as connection:
            yield connection

    def dispose(self) -> None:
        for engine in self._engines.values():
            engine.dispose()
        super().dispose()
