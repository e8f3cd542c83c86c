"""The page that people read."""

from datetime import date

from recsys_dagster.orchestration.cutoff_asset import cutoff_asset
from recsys_dagster.project import Project
from recsys_dagster.report.page import page_files, page_sources, write_report
from recsys_dagster.report.run import Run
from recsys_dagster.store import Connection, Store, Table


@cutoff_asset(group="evaluation", also_reads=page_sources, also_writes=page_files)
def eval_report(db: Connection, project: Project, store: Store, cutoff: date, run: Run) -> Table:
    """A page that says whether to trust the lists, for whom they are worse, and where the misses are lost."""
    return write_report(db, project, store, cutoff, run)
