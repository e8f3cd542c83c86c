"""Rewrite a project's source files, and read back the lists."""

import shutil
from pathlib import Path

import duckdb

from recsys_dagster.project import load_project
from tests import services

PAGE = ["recommendations", "similar_items", "shelves"]


def copy_project(project_file: Path, folder: Path) -> Path:
    """Copy the sources and the project file, without the store."""
    shutil.copytree(project_file.parent, folder, ignore=shutil.ignore_patterns(".recsys"))
    return folder / project_file.name


def rewrite(file: Path, sql: str, to: Path | None = None) -> None:
    """Replace a file with the result of `sql`, in which its rows are the table `source`."""
    options = ", all_varchar = true" if file.suffix == ".csv" else ""
    with duckdb.connect() as db:
        db.execute(f"""
            set timezone = 'UTC';
            set threads = 1;
            select setseed(0.5);
            create table source as from read_{file.suffix[1:]}('{file}', hive_partitioning = false {options});
            copy ({sql}) to '{to or file}'""")


def dumps_after(folder: Path, cutoff) -> list[Path]:
    return [file for file in sorted(folder.glob("*/*")) if file.parent.name > f"snapshot_date={cutoff}"]


def lists(workspace, cutoff=services.CUTOFF) -> list[tuple]:
    sql = "select user_id, rank, item_id, score, reason from recommendations order by all"
    return services.rows(workspace, sql, cutoff)


def built_lists(project_file: Path, cutoff=services.CUTOFF) -> list[tuple]:
    return lists(services.build(project_file, cutoff, up_to=["recommendations"]), cutoff)


def whole_page(workspace, cutoff=services.CUTOFF) -> list[tuple]:
    """Return the lists and all that goes out with them."""
    tables = [name for name in PAGE if name in workspace.store.assets(cutoff)]
    return [row for name in tables for row in services.rows(workspace, f"from {name} order by all", cutoff)]


def built_page(project_file: Path, cutoff=services.CUTOFF) -> list[tuple]:
    assets = PAGE if load_project(project_file).shelves else PAGE[:2]
    return whole_page(services.build(project_file, cutoff, up_to=assets), cutoff)
