"""A tiny TV service with a shelf of every kind, and its rules worked out from its own files."""

import csv
import shutil
from collections import defaultdict
from dataclasses import replace
from functools import cached_property

import pytest

from recsys_dagster.onboarding.simulation.tv import write_tv
from recsys_dagster.workspace import open_workspace
from tests import services
from tests.live_service import DAY, TODAY, command
from tests.markup import MARKUP

PAGED = TODAY - 5 * DAY  # its window is closed
SHELVES = [
    {"name": "top", "kind": "for_you", "size": 4, "heading": MARKUP.replace("{x}", "")},
    {"name": "films", "kind": "for_you", "size": 4, "where": "type = 'film' and release_year < 2021"},
    {"name": "leaving", "kind": "leaving_soon", "size": 3, "min_size": 1, "days": 30},
    {"name": "new", "kind": "new", "size": 3, "min_size": 1, "days": 6},
    {"name": "because", "kind": "because_you_viewed", "size": 3, "count": 2, "heading": "「{viewed}」の次に"},
    {"name": "genre", "kind": "genre", "size": 3},
    {"name": "popular", "kind": "popular", "size": 3},
    {"name": "next", "kind": "next_episode", "size": 50},
    {"name": "again", "kind": "again", "size": 3},
]


@pytest.fixture(scope="session")
def paged_once(made_once):
    def fill(folder):
        service = replace(
            services.TINY, users=80, titles=200, views=1500, days=18, horizon_days=3, start=TODAY - 18 * DAY
        )
        file = services.configure(
            write_tv(service, folder),
            items={"title": None, "card": None, "carry": ["type"]},
            shelves=SHELVES,
            quotas=[
                {"where": "type = 'film'", "at_most": 1, "shelf": "top"},
                {"where": "release_year < 2015", "at_least": 2},
            ],
            publish={"path": "out"},
            runtime={"threads": 1},
        )
        result = command(file, "run", "--cutoff", PAGED)
        assert result.exit_code == 0, result.output

    return open_workspace(made_once("paged", fill) / "project.toml")


@pytest.fixture
def paged(paged_once, tmp_path):
    """A copy that a test may change."""
    return open_workspace(shutil.copytree(paged_once.project.folder, tmp_path / "paged") / "project.toml")


class Sources:
    def __init__(self, workspace):
        self.folder = workspace.project.folder

    def rows(self, name):
        with (self.folder / f"{name}.csv").open(encoding="utf-8") as file:
            return list(csv.DictReader(file))

    @cached_property
    def items(self):
        return {
            row["item_id"]: row | {"series": row["show_id"] or row["item_id"]}
            for row in self.rows("catalogue")
        }

    @cached_property
    def viewed(self):
        """Each user's items up to the cutoff, oldest first."""
        viewed = defaultdict(list)
        for row in sorted(self.rows("views"), key=lambda row: row["viewed_at"]):
            if (
                row["play_type"] != "trailer"
                and row["is_test_account"] == "false"
                and row["viewed_at"][:10] <= str(PAGED)
            ):
                viewed[row["profile_id"]].append(row["item_id"])
        return viewed

    def place(self, item):
        return int(self.items[item]["season_number"]), int(self.items[item]["episode_number"])
