import shutil

import pytest

from recsys_dagster.orchestration.instance import open_instance
from tests.dagster_dev import browser_page, dagster_dev, wait_for
from tests.live_service import YESTERDAY, consume


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_the_graph_shows_runs_from_the_shell_and_a_click_materialises_a_cutoff(live):
    with (
        dagster_dev(live.project.file) as address,
        browser_page(address) as page,
        open_instance(live.store) as instance,
    ):
        from_the_shell = instance.get_runs(limit=1)[0]
        page.goto("/locations/recsys_dagster/jobs/build_cutoff")
        page.get_by_text("retrieval", exact=True).first.wait_for()
        page.locator(f'a[href="/runs/{from_the_shell.run_id}"]').first.wait_for()

        page.get_by_role("button", name="Materialize all").click()
        dialog = page.get_by_role("dialog")
        dialog.get_by_role("button", name="Latest").click()
        dialog.get_by_role("button", name="Launch").click()
        dialog.wait_for(state="hidden")
        assert instance.get_runs_count() == 3
        page.goto("about:blank")  # an open page keeps the server busy
        wait_for(lambda: instance.get_runs(limit=1)[0].is_finished)
        assert instance.get_runs(limit=1)[0].is_success
    assert consume(live)[0]["cutoff"] == str(YESTERDAY)
