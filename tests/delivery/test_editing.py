from collections import defaultdict

import pytest

from recsys_dagster.delivery.publication import owned_set, renewal_due
from tests.live_service import DAY, NEWER, TODAY, YESTERDAY, command, consume, published, reconfigured
from tests.services import configure, rows


def publish(workspace, **keys):
    workspace = reconfigured(workspace, **keys)
    result = command(workspace, "publish")
    assert result.exit_code == 0 and "built again" not in result.output, result.output
    return workspace, result.output


def lists_in_force(workspace):
    lists = defaultdict(list)
    for row in consume(workspace)[1]:
        lists[row.get("user_id")].append(row)
    return lists


def may_get(workspace):
    """Return each user's unseen titles that they may play through tomorrow, by the stored tables."""
    found = rows(
        workspace,
        f"""select user_id, list(series) from audience_members join eligible_titles using (audience)
            anti join user_histories using (user_id, series)
            where series not in (select series from catalog where available_until < '{TODAY + 3 * DAY}' or withdrawn)
            group by user_id""",
        NEWER,
    )
    return {user: set(titles) for user, titles in found}


def genres_of(workspace):
    return dict(rows(workspace, "select series, genres[1] from catalog", NEWER))


def test_a_pin_takes_its_rank_for_all_who_may_get_it_and_is_marked(live):
    allowed = may_get(live)
    [(adult,)] = rows(
        live,
        "select mode(series) from user_histories join eligible_items using (series) where min_age > 0",
        NEWER,
    )
    before = published(live)
    live, _ = publish(live, pins=[{"item": adult, "rank": 2}], exposure={"randomised_share": 0.5})
    lists = lists_in_force(live)
    pinned = {user for user, listed in lists.items() if adult in [row["series"] for row in listed]}
    assert pinned & allowed.keys() == {user for user in allowed if adult in allowed[user]}
    assert 0 < len(pinned) < len(allowed) and None not in pinned
    for user in pinned:
        assert (lists[user][1]["series"], lists[user][1]["reason"]) == (adult, "Featured")
        others = [series for series, _ in before[user] if series != adult][:4]
        assert {row["series"] for row in lists[user]} == {adult, *others}
    marked = command(live, "sql", "select count(*) from serving_log where placed_by = 'pin' and rank = 2")
    assert marked.output.split()[-1] == str(len(pinned))


def test_quotas_hold_beyond_the_reserve_and_lists_stay_full(live):
    genres, allowed = genres_of(live), may_get(live)
    by_size = sorted(set(genres.values()), key=list(genres.values()).count)
    rare, common = by_size[0], by_size[-1]
    quotas = [{"where": f"genre = '{rare}'", "at_least": 3}, {"where": f"genre = '{common}'", "at_most": 0}]
    live, _ = publish(live, quotas=quotas)
    lists = lists_in_force(live)
    for user, titles in allowed.items():
        listed = [genres[row["series"]] for row in lists[user]]
        assert listed.count(rare) >= min(3, sum(genres[title] == rare for title in titles))
        assert common not in listed and [row["rank"] for row in lists[user]] == [1, 2, 3, 4, 5]
    added = "select count(*) > 0 from serving_log where placed_by = 'quota' and score is null"
    assert command(live, "sql", added).output.split()[-1] == "true"
    rerun = command(live, "run", "--cutoff", NEWER).output
    assert all("up to date" in line for line in rerun.splitlines() if line.split()[:1] == ["ranker"])


def test_edits_hold_on_their_dates_and_the_schedule_notices(live):
    title = min(set.intersection(*(titles for titles in list(may_get(live).values())[:2])))
    before = published(live)
    live, said = publish(live, pins=[{"item": title, "rank": 1, "until": YESTERDAY}])
    assert published(live) == before and f"Outside their dates on {TODAY}" in said
    live = reconfigured(live, pins=[{"item": title, "rank": 1, "from": TODAY, "until": TODAY}])
    assert not renewal_due(live.project, live.store, owned_set(live.project, live.store)).needs_build


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"pins": [{"item": "no such"}]}, "[[pins]] item 'no such' is the ID of no item"),
        ({"pins": [{"item": 7}]}, 'write it in quotes: "7"'),
        ({"pins": [{"item": "a", "rank": 6}]}, "past the 5 places"),
        ({"pins": [{"item": "a", "rank": 1}, {"item": "b", "rank": 1, "from": TODAY}]}, "both want rank 1"),
        ({"pins": [{"item": "a", "form": TODAY}]}, "Did you mean 'from'"),
        ({"quotas": [{"where": "gnre = 'x'", "at_most": 1}]}, "has no column 'gnre'. Did you mean 'genre'"),
        ({"quotas": [{"where": "genre = ", "at_most": 1}]}, "[[quotas]] where is not a SQL condition"),
        ({"quotas": [{"where": "genre = 'x'"}]}, "set at_least, at_most or both"),
    ],
)
def test_check_names_what_is_wrong(live, keys, message):
    result = command(configure(live.project.file, **keys), "check")
    assert result.exit_code == 1 and message in result.output
