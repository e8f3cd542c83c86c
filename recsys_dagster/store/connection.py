"""In-memory DuckDB connections, to which stored tables are attached."""

import os
import tempfile
import uuid
from pathlib import Path

import duckdb

from recsys_dagster.project import Project

Connection = duckdb.DuckDBPyConnection


def identifier(name: str) -> str:
    """Quote a column or table name for SQL."""
    return '"' + name.replace('"', '""') + '"'


def literal(text: object) -> str:
    """Quote text for the places where SQL takes no parameter."""
    return "'" + str(text).replace("'", "''") + "'"


def configure(db: Connection, project: Project) -> Connection:
    """Give a connection the project's time zone and limits."""
    spill = Path(tempfile.gettempdir()) / f"recsys-spill-{os.getpid()}-{uuid.uuid4().hex}"  # made on need
    db.execute(f"""
        set global autoinstall_known_extensions = false;
        set global timezone = {literal(project.timezone)};
        set global threads = {project.runtime.threads};
        set global memory_limit = '{project.runtime.memory_mb}MiB';
        set global temp_directory = {literal(spill)};
        set enable_progress_bar = false""")
    return db


def connect(project: Project) -> Connection:
    return configure(duckdb.connect(), project)
