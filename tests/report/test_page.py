import shutil
from datetime import timedelta

import dagster as dg
import pyarrow.parquet as pq
from markupsafe import escape

from recsys_dagster.orchestration.launch import run_cutoff
from recsys_dagster.packaged import query
from recsys_dagster.report.page import page_path
from recsys_dagster.store import Store
from recsys_dagster.upkeep.erase_in_pages import remove_from_pages
from recsys_dagster.upkeep.mentions import Mentions
from recsys_dagster.upkeep.receipt import Receipt
from tests import services
from tests.services import CUTOFF, rows


def report_metadata(workspace):
    [built] = run_cutoff(workspace, CUTOFF).asset_materializations_for_node("eval_report")
    return built.metadata


def test_a_deleted_page_is_drawn_again_the_same(plain):
    page = page_path(plain.store, CUTOFF)
    before = page.read_text()
    for _ in range(2):
        shutil.rmtree(plain.store.reports)
        metadata = report_metadata(plain)
        assert page.read_text() == before
    assert metadata["report"].value == page.as_uri()
    assert rows(plain, "select headline from eval_report")[0][0] in metadata["notes"].value
    assert not any(isinstance(value, dg.MarkdownMetadataValue) for value in metadata.values())
    assert report_metadata(plain)["reused"].value


def test_an_earlier_cutoff_changes_the_pages_and_no_table(plain):
    tables = ("outcomes", "metrics", "metric_differences", "funnel", "list_health", "eval_report")
    before, earlier = [rows(plain, f"from {table}") for table in tables], CUTOFF - timedelta(days=3)
    run_cutoff(plain, earlier)
    run_cutoff(plain, CUTOFF)
    assert [rows(plain, f"from {table}") for table in tables] == before

    then, now = (
        set(rows(plain, "select user_id, item_id from recommendations", day)) for day in (earlier, CUTOFF)
    )
    comparable = {pair for pair in now if pair[0] in dict(then)}
    share = len(comparable - then) / len(comparable)
    assert f"Since {earlier}</b>, {share:.1%} of the items" in page_path(plain.store, CUTOFF).read_text()
    assert all(
        f"{day}/index.html" in (plain.store.reports / "index.html").read_text() for day in (earlier, CUTOFF)
    )


def test_a_sample_user_can_be_cut_out_of_a_page(marked, tmp_path):
    store = Store(tmp_path)
    shutil.copytree(marked.store.reports, store.reports)
    page = page_path(store, CUTOFF)
    gone, kept = (user for user, _ in rows(marked, query("report/sample_viewers").replace("$people", "2")))
    people = page.read_text().count("</article>")

    receipt = Receipt(Mentions([gone]))
    remove_from_pages(store, receipt)
    assert escape(gone) not in page.read_text() and escape(kept) in page.read_text()
    assert page.read_text().count("<article") == page.read_text().count("</article>") == people - 1
    remove_from_pages(store, receipt)
    assert [entry.place for entry in receipt.entries] == [str(page)]


def test_lists_that_are_all_empty_lead_the_page(tmp_path):
    project_file = services.event_log(tmp_path)
    items = pq.read_table(tmp_path / "items.parquet")
    pq.write_table(items.append_column("barred", [[True] * len(items)]), tmp_path / "items.parquet")
    workspace = services.build(services.configure(project_file, items={"exclude_if": ["barred"]}))
    assert rows(workspace, "select headline from eval_report") == [("Every list is empty.",)]
    assert rows(workspace, "select stage from funnel where positives > 0") == [("ineligible",)]
