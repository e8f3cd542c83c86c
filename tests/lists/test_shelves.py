import html
from collections import Counter, defaultdict

import numpy as np
import pytest

from recsys_dagster.dataset.eligibility import define_item_rules
from recsys_dagster.errors import UserError
from recsys_dagster.lists.rule_check import rule_breaks
from recsys_dagster.project import load_project
from recsys_dagster.store.reading import open_cutoff
from tests.live_service import command, consume, live_set, part_of, reconfigured
from tests.paged_service import PAGED, SHELVES, Sources
from tests.services import configure, rows

SIZES = {shelf["name"]: shelf["size"] for shelf in SHELVES}


def stored(workspace, sql):
    return rows(workspace, sql, PAGED)


def pages_of(published):
    pages = defaultdict(lambda: defaultdict(list))
    for row in published:
        pages[row.get("user_id", row.get("audience"))][row["shelf_rank"]].append(row)
    return pages


def assert_well_formed(published):
    for page in pages_of(published).values():
        titles = [row["series"] for shelf in page.values() for row in shelf]
        assert len(set(titles)) == len(titles) and list(page) == list(range(1, len(page) + 1))
        for shelf in page.values():
            name = shelf[0]["shelf"]
            assert [row["rank"] for row in shelf] == list(range(1, len(shelf) + 1))
            assert (1 if name in ("next", "new", "leaving") else 3) <= len(shelf) <= SIZES[name]


def test_every_shelf_holds_what_its_heading_says(paged_once):
    published, sources = part_of(paged_once, "shelves"), Sources(paged_once)
    assert_well_formed(published)
    assert {row["shelf"] for row in published} == set(SIZES)
    near = set(stored(paged_once, "select series, similar_series from neighbours"))
    for row in published:
        item, seen = (
            sources.items[row["item_id"]],
            {sources.items[one]["series"] for one in sources.viewed[row["user_id"]]},
        )
        assert (row["series"] in seen) == (row["shelf"] in ("next", "again")) and row["type"] == item["type"]
        if row["shelf"] == "films":
            assert item["type"] == "film" and int(item["release_year"]) < 2021
        if row["shelf"] == "genre":
            assert row["heading"] == row["reason_shared"] and row["heading"] in item["genres"]
        if row["shelf"] == "because":
            viewed = sources.items[row["reason_item_id"]]["series"]
            assert (
                viewed in seen and (viewed, row["series"]) in near and row["heading"] == f"「{viewed}」の次に"
            )
    orders = {tuple(shelf[0]["shelf"] for shelf in page.values()) for page in pages_of(published).values()}
    assert len(orders) > 10 and all("next" not in order[1:] for order in orders)


def test_newcomers_of_each_audience_have_a_page(paged_once):
    defaults = part_of(paged_once, "default_shelves")
    assert_well_formed(defaults)
    assert len(pages_of(defaults)) > 3 and {"top", "genre"} <= {row["shelf"] for row in defaults}
    without_history = stored(
        paged_once, "select user_id from listed_users where history_length = 0 and age >= 17"
    )
    assert without_history and {user for (user,) in without_history} <= set(
        pages_of(part_of(paged_once, "shelves"))
    )


def test_the_next_episode_is_the_first_unviewed_that_the_user_may_play(paged_once):
    sources, project = Sources(paged_once), paged_once.project
    db, _ = open_cutoff(project, paged_once.store, PAGED)
    with db:
        define_item_rules(db, project, PAGED)
        may_play = db.execute("""select user_id, list(item_id) from members join item_terms using (region)
                                 where rule is null and may_play(age, offers, min_age, offer) group by all""")
        playable = dict(may_play.fetchall())
    expected = set()
    for user, viewed in sources.viewed.items():
        latest = {show: item for item in viewed if (show := sources.items[item]["show_id"])}
        for show, last in latest.items():
            later = [
                item
                for item in set(playable.get(user, playable.get(None, ()))) - set(viewed)
                if sources.items[item]["show_id"] == show and sources.place(item) > sources.place(last)
            ]
            if first := min(later, key=sources.place, default=None):
                is_same_season = sources.place(first)[0] == sources.place(last)[0]
                expected.add((user, first, "next_episode" if is_same_season else "new_season"))
    assert (
        set(stored(paged_once, "select user_id, item_id, reason_kind from shelves where shelf = 'next'"))
        == expected
    )
    assert {kind for *_, kind in expected} == {"next_episode", "new_season"}


def test_a_narrow_shelf_reaches_past_the_candidates_and_is_personal(paged_once):
    [(outside, different)] = stored(
        paged_once,
        """select (select count(*) from shelves anti join candidates using (user_id, series) where shelf = 'films'),
                  count(distinct titles) from (
               select list(series order by rank) as titles from shelves where shelf = 'films' group by user_id)""",
    )
    assert outside > 0 and different > 20


@pytest.mark.parametrize(
    ("changed", "rule"),
    [
        ("select * replace ('popular' as kind) from shown where kind = 'again'", "seen"),
        ("select * replace ('again' as kind) from shown where kind = 'next_episode'", "not_first_episode"),
        ("select user_id, item_id, 'next_episode' as kind from user_histories", "episode_seen"),
        (
            "from shown union all by name select * replace ('new' as kind) from shown limit 100000",
            "series_twice",
        ),
    ],
)
def test_the_rule_check_excuses_only_what_a_shelf_is_for(paged_once, changed, rule):
    project = paged_once.project
    db, _ = open_cutoff(project, paged_once.store, PAGED)
    with db:
        db.execute(
            "create temp table shown as select user_id, item_id, kind from shelf_reserve where user_id is not null"
        )
        sound, broken = (
            rule_breaks(db, project, PAGED, project.end_of(PAGED), lists, has_kinds=True)
            for lists in ("shown", f"({changed})")
        )
    assert not sound and rule in broken


def test_a_block_and_a_pin_reach_the_published_page_with_no_build(paged):
    before = part_of(paged, "shelves")
    [(named, _)] = Counter(row["reason_item_id"] for row in before if row["shelf"] == "because").most_common(
        1
    )
    (blocked, _), (pinned, _) = Counter(
        row["series"] for row in before if row["shelf"] == "popular"
    ).most_common(2)
    banned = {blocked, Sources(paged).items[named]["series"]}
    paged = reconfigured(
        paged, publish={"blocked": [blocked, named]}, pins=[{"item": pinned, "rank": 2, "shelf": "films"}]
    )
    assert "among the shelves" in command(paged, "status").output
    assert not banned & set(command(paged, "sql", "select distinct series from shelves").output.split())
    result = command(paged, "publish")
    assert result.exit_code == 0 and "built again" not in result.output
    after = part_of(paged, "shelves")
    assert_well_formed(after)
    assert not banned & {row["series"] for row in [*after, *part_of(paged, "default_shelves")]}
    assert named not in {row["reason_item_id"] for row in after} and len(after) > 0.9 * len(before)
    on_films = [row for row in after if row["series"] == pinned and row["shelf"] == "films"]
    assert on_films and all((row["rank"], row["reason_kind"]) == (2, "pinned") for row in on_films)
    for page in pages_of(after).values():
        assert (
            sum(row["type"] == "film" for shelf in page.values() for row in shelf if row["shelf"] == "top")
            <= 1
        )
    said = command(paged, "show", "--item", pinned).output
    [line] = [
        line for line in said.partition("As last published")[2].splitlines() if line.startswith("shelf films")
    ]
    assert (
        line.split()[2:4] == [str(len(on_films))] * 2 and "It is pinned at rank 2 on the shelf films" in said
    )


def test_the_report_draws_pages_and_forgetting_removes_them_everywhere(paged):
    [(user,)] = stored(paged, "select user_id from sampled_pages limit 1")
    report = paged.store.reports / str(PAGED) / "index.html"
    text = report.read_text()
    assert f'data-user="{user}"' in text and "Pins and quotas</b> move" in text
    assert SHELVES[0]["heading"] not in text and SHELVES[0]["heading"][:40] in html.unescape(text)
    others = [row for row in part_of(paged, "shelves") if row["user_id"] != user]
    assert command(paged, "forget", "--user", user).exit_code == 0
    assert part_of(paged, "shelves") == others and len(list(live_set(paged).glob("shelves-*"))) == 1
    assert consume(paged)[0]["users"] == len({row.get("user_id") for row in consume(paged)[1]} - {None})
    assert f'data-user="{user}"' not in report.read_text()
    for table in ("shelves", "shelf_log", "sampled_pages"):
        assert (
            user
            not in command(paged, "sql", f"select distinct user_id from {table}", "--max-rows", 999).output
        )


def test_the_pages_reach_is_that_of_its_titles(paged_once):
    shown = set(stored(paged_once, "select user_id, series from shelves"))
    wanted = stored(
        paged_once, "select user_id, list(series) from outcomes where has_history group by user_id"
    )
    [(unedited, users)] = stored(
        paged_once,
        "select baseline_value, users from page_metrics where metric like 'views%' and baseline like 'without%'",
    )
    shares = [np.mean([(user, title) in shown for title in titles]) for user, titles in wanted]
    assert (unedited, users) == (pytest.approx(np.mean(shares)), len(shares))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"pins": [{"item": "a", "shelf": "flims"}]}, "which is no shelf. Did you mean 'films'"),
        ({"pins": [{"item": "a", "shelf": "again"}]}, "cannot go on"),
        ({"shelves": [*SHELVES, SHELVES[0]]}, "two shelves have the name 'top'"),
        ({"shelves": [{"name": "top", "kind": "new", "count": 2}]}, "has a count"),
        ({"shelves": [{"name": "top", "kind": "genre", "heading": "{viewed}"}]}, "only {genre}"),
        ({"items": {"episode_order": None}}, "needs .views. and .items. episode_order"),
    ],
)
def test_a_faulty_shelf_is_named(paged_once, tmp_path, keys, message):
    file = paged_once.project.file.copy_into(tmp_path)
    with pytest.raises(UserError, match=message):
        load_project(configure(file, **keys))
