from datetime import timedelta

import pyarrow.compute as pc
import pyarrow.parquet as pq

from recsys_dagster.orchestration.launch import run_cutoff
from recsys_dagster.sources.refresh import confirm
from tests.services import CUTOFF, LAST_DAY, rows


def rebuilt(workspace):
    events = run_cutoff(workspace, CUTOFF).get_asset_materialization_events()
    return {event.asset_key.path[0] for event in events if not event.materialization.metadata["reused"].value}


def test_a_window_is_open_then_provisional_then_closed(plain):
    project, file = plain.project, plain.project.folder / "views.parquet"
    log, page = pq.read_table(file), plain.store.reports / str(CUTOFF) / "index.html"
    closed = rows(plain, "select * exclude (provisional) from metrics")
    earlier = CUTOFF - timedelta(days=14)
    run_cutoff(plain, earlier)

    def log_ends(days_after_window):
        end = project.end_of(project.window_end(CUTOFF) + timedelta(days=days_after_window))
        pq.write_table(log.filter(pc.less(log["viewed_at"], end)), file)
        confirm(project, plain.store, "views")
        return rebuilt(plain) - {"views"}

    assert log_ends(-1) == {"outcomes", "metrics", "eval_report"}  # the lists stand
    assert rows(plain, "from outcomes") == rows(plain, "from metrics") == []
    assert rows(plain, "select verdict from eval_report") == [("open",)]
    assert 'id="health"' in page.read_text() and 'id="quality"' not in page.read_text()
    assert f'<a href="../{earlier}/index.html">' in page.read_text()  # the latest verdict that there is

    log_ends(0)
    assert rows(plain, "select distinct provisional from metrics") == [(True,)]
    assert "Provisional" in page.read_text()

    assert log_ends(1) == {"outcomes", "metrics", "eval_report"}
    assert rows(plain, "select distinct provisional from metrics") == [(False,)]
    assert rows(plain, "select * exclude (provisional) from metrics") == closed
    assert log_ends(2) == set()


def test_a_window_in_which_nobody_viewed_is_closed_and_unscored(plain):
    project, file = plain.project, plain.project.folder / "views.parquet"
    start, end, at = project.end_of(CUTOFF), project.end_of(project.window_end(CUTOFF)), pc.field("viewed_at")
    pq.write_table(pq.read_table(file, filters=(at < start) | (at >= end)), file)
    confirm(project, plain.store, "views")
    run_cutoff(plain, CUTOFF)
    assert rows(plain, "select verdict from eval_report") == [("unscored",)]
    assert not rows(plain, "from metrics where metric like 'ndcg%'")


def test_a_cutoff_past_the_log_gives_lists_and_says_that_the_data_is_older(plain):
    later, warning = LAST_DAY + timedelta(days=2), f"complete only through {LAST_DAY}"
    run_cutoff(plain, later)
    assert rows(plain, "select max(rank) from recommendations", later) == [(5,)]
    assert warning in (plain.store.reports / str(later) / "index.html").read_text()
    assert warning not in (plain.store.reports / str(CUTOFF) / "index.html").read_text()
