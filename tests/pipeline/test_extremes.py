"""A bot, an item that everyone has viewed, and an item that nobody has."""

import pytest

from tests import services
from tests.pipeline.files import built_lists, copy_project, rewrite

CUTOFF = services.TINY.date_of(17)
SIZE = {"users": 400, "titles": 300, "views": 8_000}


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    project_file = services.event_log(tmp_path_factory.mktemp("plain"), catalogue=False, **SIZE)
    return project_file, built_lists(project_file, CUTOFF)


def lists_with(plain, folder, added_views):
    project_file = copy_project(plain[0], folder)
    rewrite(folder / "views.parquet", f"from source union all by name {added_views}")
    return built_lists(services.configure(project_file, runtime={"memory_mb": 256}), CUTOFF)


def share_kept(before, after):
    return len({(row[0], row[2]) for row in before} & {(row[0], row[2]) for row in after}) / len(before)


def test_a_bot_with_a_million_views(plain, tmp_path):
    """It replays ten items of its own without end, and passes over 50,000 more."""
    lists = lists_with(
        plain,
        tmp_path / "bot",
        f"""select
            'bot' as user_id,
            'spam ' || if(n % 20 = 0, n, n % 10) as item_id,
            date '{CUTOFF}' + 1 - to_seconds(1 + n) as viewed_at
        from range(1_000_000) as numbers(n)""",
    )
    humans = [row for row in lists if row[0] != "bot"]
    assert len(humans) == len(plain[1])
    assert sum(item.startswith("spam") for _, _, item, *_ in humans) < 0.01 * len(humans)
    assert share_kept(plain[1], humans) > 0.6


def test_an_item_viewed_by_everyone(plain, tmp_path):
    lists = lists_with(
        plain,
        tmp_path / "hit",
        "select user_id, 'the hit' as item_id, min(viewed_at) as viewed_at from source group by user_id",
    )
    assert len(lists) == len(plain[1])
    assert not any(item == "the hit" for _, _, item, *_ in lists)
    assert sum("the hit" in reason for *_, reason in lists) < 0.1 * len(lists)
    assert share_kept(plain[1], lists) > 0.6


def test_an_item_with_no_views_is_retrieved_and_ranked_from_its_card(tmp_path, tiny_model):
    """Each popular title gets a twin that nobody has viewed, and which shares only its text."""
    project_file = services.event_log(tmp_path, tiny_model, **SIZE)
    services.configure(project_file, items={"genre": None, "people": None}, list_size=20)
    popular = f"select item_id from '{tmp_path}/views.parquet' group by 1 order by count(*) desc, 1 limit 30"
    twins = f"select * replace ('twin ' || item_id as item_id) from source where item_id in ({popular})"
    rewrite(tmp_path / "items.parquet", f"from source union all ({twins})")
    workspace = services.build(project_file, CUTOFF, up_to=["recommendations"])
    found = (
        "select count(distinct item_id) from candidates where item_id like 'twin %' and text_rank is not null"
    )
    assert services.rows(workspace, found, CUTOFF)[0][0] >= 20
    assert (
        services.rows(workspace, "select count(*) from reserve where item_id like 'twin %'", CUTOFF)[0][0] > 0
    )
