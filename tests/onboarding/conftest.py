import csv
import shlex
import tomllib
from datetime import datetime, timedelta

import pytest
from click.testing import CliRunner

from recsys_dagster.cli.main import recsys
from recsys_dagster.onboarding.proposal.answers import Answers
from recsys_dagster.onboarding.proposal.writing import write_project_file
from tests.sources.conftest import site  # noqa: F401

VIEWS, USERS, ITEMS = 120, 12, 20


def user(n):
    return f"u{n % USERS}"


def item(n):
    return f"i{n % ITEMS}"


def title(n):
    return f"The Road {n % ITEMS}"


def instant(n):
    return datetime(2025, 1, 1, 8, 30) + timedelta(hours=7 * n)


class Export:
    """A folder of CSV files. A column is a function of the row's number, or a list that repeats."""

    def __init__(self, folder):
        self.folder, self.file = folder, folder / "project.toml"

    def write(self, name, rows, columns, header=True):
        cells = [
            [one(n) if callable(one) else one[n % len(one)] for one in columns.values()] for n in range(rows)
        ]
        with (self.folder / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([list(columns)] * header + cells)

    def views(self, **columns):
        self.write("views.csv", VIEWS, {"user_id": user, "item_id": item, "timestamp": instant} | columns)

    def items(self, **columns):
        self.write("items.csv", ITEMS, {"item_id": item, "title": title} | columns)

    def users(self, **columns):
        self.write("users.csv", USERS, {"user_id": user} | columns)

    def propose(self):
        """Return the keys, without the cost of checking them."""
        write_project_file([str(self.folder)], self.file, Answers([], ["recsys", "init"], self.folder))
        return self.keys

    @property
    def keys(self):
        return tomllib.loads(self.file.read_text(encoding="utf-8"))

    def init(self, *flags):
        return self.run(shlex.join(["recsys", "init", str(self.folder), "--to", str(self.file), *flags]))

    def run(self, command):
        return CliRunner().invoke(recsys, shlex.split(command)[1:], catch_exceptions=False)

    def check(self):
        result = self.run(shlex.join(["recsys", "check", "--project", str(self.file)]))
        assert result.exit_code == 0, result.output
        return result.output

    def question(self):
        """Return what `init` asks, and the commands that it offers."""
        result = self.init()
        assert (result.exit_code, self.file.exists()) == (1, False), result.output
        return result.output, [
            line for line in result.output.splitlines() if line.startswith("  recsys init")
        ]


@pytest.fixture
def export(tmp_path):
    return Export(tmp_path)
