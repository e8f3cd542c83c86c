"""Zero rule breaks and a full list for every profile, recomputed from the source files."""

import shutil
from collections import defaultdict
from datetime import date, timedelta

import pytest

from tests import services
from tests.pipeline.warehouse_rules import WarehouseRules, read_csv
from tests.services import CUTOFF


def assert_lists_keep_the_rules(workspace, cutoff):
    project = workspace.project
    rules = WarehouseRules(project.folder, cutoff, project.timezone)
    listed = defaultdict(list)
    sql = f"""
        select user_id, rank, series_id, service_type from recommendations
        union all
        select null, rank, split_part(item_id, '|', 1), split_part(item_id, '|', 2)
        from default_list where rank <= {project.list_size}
        order by rank"""
    for user, rank, *item in services.rows(workspace, sql, cutoff):
        assert rank == len(listed[user]) + 1
        listed[user].append(tuple(item))

    assert set(listed) == {*rules.users, None}
    for user, items in listed.items():
        allowed = rules.allowed(user)
        assert set(items) <= allowed
        assert len(set(items)) == len(items) == min(project.list_size, len(allowed))
    return rules


def test_the_simulated_export(built):
    rules = assert_lists_keep_the_rules(built, CUTOFF)
    assert any(not rules.seen[user] for user in rules.users), "no profile without views was checked"
    assert rules.users - set(rules.profiles), "no viewer without a profile was checked"


@pytest.mark.parametrize(
    ("seed", "cutoff", "list_size"),
    [
        pytest.param(1, CUTOFF - timedelta(days=11), 10, id="between dumps"),
        pytest.param(2, CUTOFF - timedelta(days=14), 70, id="lists longer than some may fill"),
    ],
)
def test_other_seeds(tmp_path, seed, cutoff, list_size):
    project_file = services.configure(
        services.warehouse(tmp_path, seed=seed, language="ja"),
        list_size=list_size,
        ranking={"max_per_genre": 2},
    )
    rules = assert_lists_keep_the_rules(
        services.build(project_file, cutoff, up_to=["recommendations"]), cutoff
    )
    assert any(len(rules.allowed(user)) < list_size for user in rules.users) == (list_size == 70)


def test_an_export_made_elsewhere(shared_data, tmp_path):
    shutil.copytree(shared_data / "streaming", tmp_path / "export", ignore=shutil.ignore_patterns("*.toml"))
    (tmp_path / "export").chmod(0o755)
    file = shutil.copyfile(shared_data / "streaming" / "project.toml", tmp_path / "export" / "project.toml")
    services.configure(
        file, items={"title": None, "card": None}
    )  # no rule reads the text, which is slow to embed
    for cutoff in (date(2026, 4, 19), date(2026, 5, 6)):
        workspace = services.build(file, cutoff, up_to=["recommendations"])
        assert_lists_keep_the_rules(workspace, cutoff)


def test_a_rewatch_is_never_a_positive(built):
    folder, window_end = built.project.folder, built.project.window_end(CUTOFF)
    before, after = (WarehouseRules(folder, day, built.project.timezone) for day in (CUTOFF, window_end))
    first_views = {(user, series) for user in before.users for series in after.seen[user] - before.seen[user]}
    positives = set(services.rows(built, "select user_id, series from outcomes"))
    assert {pair for pair in first_views if before.seen[pair[0]]} <= positives
    assert not any(series in before.seen[user] for user, series in positives)

    newest = read_csv(folder / "unique_viewed_series" / f"snapshot_date={window_end}" / "000.csv")
    assert any(
        row["last_viewing_date"] > str(CUTOFF) and row["series_id"] in before.seen[row["profile_id"]]
        for row in newest
    ), "the window holds no re-watch"
