"""The arrays, the queries and the independent check read a random graded log as the definition does."""

import random
from collections import defaultdict
from datetime import date, datetime, timedelta

import numpy as np
import pytest

from recsys_dagster.dataset.barred import define_barred
from recsys_dagster.dataset.eligibility import define_item_rules
from recsys_dagster.dataset.histories import write_histories
from recsys_dagster.dataset.pairs import Pairs
from recsys_dagster.dataset.timeline import Timeline
from recsys_dagster.evaluation.outcomes import write_outcomes
from recsys_dagster.lists.rule_check import rule_breaks
from recsys_dagster.sources.results import ViewLog
from recsys_dagster.store import connect
from recsys_dagster.store.table import attach
from tests import engine
from tests.sources.conftest import site  # noqa: F401

CUTOFF, END = date(2024, 1, 12), date(2024, 1, 19)
USERS, SHOWS = [f"u{n:02}" for n in range(25)], [f"s{n}" for n in range(6)]
SAID = {
    -1: ["0.95,dislike", ",dislike"],
    0: ["0.1,play", ",play"],
    1: ["0.3,", ","],
    2: ["1,play"],
    3: ["0,like"],
}
RANKINGS = [{}, {"repeats": True}, {"repeats": True, "rest_days": 3}]


def random_log(site, ranking):  # noqa: F811
    """Return the rows of each user and show, as times and grades. Many share a day, and some an instant."""
    draw, lines, rows = random.Random(7), [], defaultdict(list)
    for _ in range(600):
        user, show, grade = draw.choice(USERS), draw.choice(SHOWS), draw.choice([-1, 0, 0, 0, 1, 1, 2, 3])
        at = datetime(2024, 1, draw.randrange(4, 20, 2) + draw.choice([0, 0, 1]), draw.choice([0, 23]))
        rows[user, show].append((at, grade))
        lines.append(f"{user},{show}e{draw.randrange(2)},{at},{draw.choice(SAID[grade])}")
    site.write("views.csv", "\n".join(["user,item,time,share,did", *lines, ""]))
    site.write("items.csv", "item,show\n" + "".join(f"{show}e{n},{show}\n" for show in SHOWS for n in (0, 1)))
    site.configure(
        views={"watched": "share", "action": "did", "actions": {"play": 0, "like": 3, "dislike": -1}},
        items={"path": "items.csv", "key": "item", "series": "show"},
        ranking=ranking,
    )
    return rows


def standings(rows, first, last):
    """Return each user's grade for each show, and the date of their last view."""
    found = {}
    for pair, events in rows.items():
        if within := [(at, grade) for at, grade in events if first <= at.date() <= last]:
            said = sorted((at, grade < 0) for at, grade in within if grade)
            viewed = max((at.date() for at, grade in within if grade > 0), default=None)
            found[pair] = (-1 if said and said[-1][1] else max(grade for _, grade in within), viewed)
    return found


def barred(rows, cutoff, ranking):
    rest = timedelta(ranking.get("rest_days", 0) if ranking else 999)
    past = standings(rows, date.min, cutoff)
    return {pair for pair, (grade, viewed) in past.items() if grade < 0 or (grade and cutoff - viewed < rest)}


def opened(site):  # noqa: F811
    site.read()
    project, db = site.workspace.project, connect(site.workspace.project)
    for source in ("views", "catalog"):
        attach(db, site.workspace.store, source, CUTOFF)
    write_histories(db, project, CUTOFF)
    return db, project


def named(batch, pairs):
    return list(zip(batch.users.ids[pairs.rows], batch.titles.ids[pairs.titles], strict=True))


@pytest.mark.parametrize("ranking", RANKINGS, ids=str)
def test_every_reading_agrees_with_the_definition(site, ranking):  # noqa: F811
    rows = random_log(site, ranking)
    db, project = opened(site)
    timeline = Timeline(db, project, CUTOFF)
    for cutoff in (date(2024, 1, 2), CUTOFF - timedelta(4), CUTOFF):
        batch = engine.everyone(timeline.dataset(cutoff))
        found = dict(zip(named(batch, batch.history), batch.users.grades, strict=True))
        found = dict.fromkeys(named(batch, batch.other("started").history), 0) | found
        found |= dict.fromkeys(named(batch, batch.other("disliked").history), -1)
        assert found == {pair: grade for pair, (grade, _) in standings(rows, date.min, cutoff).items()}
        every = Pairs.of_padded(np.tile(np.arange(len(SHOWS), dtype=np.int32), (len(batch), 1)))
        assert set(named(batch, every.take(~batch.may_get(every)))) == barred(rows, cutoff, ranking)

    expected = barred(rows, CUTOFF, ranking)
    define_item_rules(db, project, CUTOFF)
    define_barred(db, project, CUTOFF)
    assert set(db.execute("from barred_titles").fetchall()) == expected

    db.execute(
        "create table every as select user_id, series, item_id from listed_users, catalog where item_id like '%e0'"
    )
    for join, count in (("semi", len(expected)), ("anti", 0)):
        lists = f"(from every {join} join barred_titles using (user_id, series))"
        breaks = rule_breaks(db, project, CUTOFF, project.end_of(CUTOFF), lists)
        assert breaks.get("seen", 0) + breaks.get("disliked", 0) == count

    db.execute("detach views_file")
    write_outcomes(db, project, CUTOFF, attach(db, site.workspace.store, "views", END).read_as(ViewLog))
    never, past = barred(rows, CUTOFF, ranking and {"repeats": True}), standings(rows, date.min, CUTOFF)
    assert set(db.execute("select user_id, series, grade, is_repeat from outcomes").fetchall()) == {
        (*pair, grade, past.get(pair, (0,))[0] > 0)
        for pair, (grade, _) in standings(rows, CUTOFF + timedelta(1), END).items()
        if grade > 0 and pair not in never
    }


def test_pings_leave_the_history_of_one_row_at_the_furthest_point(site):  # noqa: F811
    def history(*rows):
        site.write("views.csv", "\n".join(["user,item,time,share", *rows, ""]))
        db, _ = opened(site)
        with db:
            return [
                db.execute(sql).fetchall()
                for sql in ("select * exclude (last_word) from history_rows", "from viewed_items")
            ]

    site.write("items.csv", "item\na\nb\n")
    site.configure(
        views={"watched": "share"}, items={"path": "items.csv", "key": "item"}, ranking={"repeats": True}
    )
    furthest = ["u,a,2024-01-10 10:03,0.95", "u,b,2024-01-10 11:01,0.2", "u,a,2024-01-11 10:00,0.5"]
    alone = history(*furthest)
    pings = [
        "u,a,2024-01-10 10:00,0",
        "u,a,2024-01-10 10:02,0.9",
        "u,a,2024-01-10 10:04,0.95",
        "u,b,2024-01-10 11:00,0.1",
    ]
    assert history(*furthest, *pings) == alone
