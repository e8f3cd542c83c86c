import csv
import shutil
from datetime import timedelta

import pytest
from click.testing import CliRunner

from recsys_dagster.cli.main import recsys
from recsys_dagster.evaluation.trial_store import shared_archives
from recsys_dagster.project import load_project
from tests import services
from tests.services import CUTOFF, LAST_DAY, rows

NEXT = CUTOFF + timedelta(days=1)


def compare(workspace, other, *options, cutoff=CUTOFF):
    arguments = [workspace.project.file, other, "--cutoff", cutoff, *options]
    return CliRunner().invoke(recsys, ["compare", *map(str, arguments)])


def line(result, cutoff, metric="ndcg@5"):
    """Return users, A, B and their difference."""
    assert result.exit_code == 0, result.output
    [cells] = [
        text.split() for text in result.output.splitlines() if text.split()[:2] == [str(cutoff), metric]
    ]
    return [float(cell) for cell in cells[2:6]]


def health(result, name):
    [text] = [text for text in result.output.splitlines() if text.startswith(name)]
    return text.removeprefix(name).split()[:2]


def write_lists(file, lists, header=("user_id", "item_id", "rank")):
    with file.open("w", newline="") as stream:
        csv.writer(stream).writerows([header, *lists])
    return file


def test_a_projects_own_lists_tie_with_it_and_score_as_in_its_metrics(plain, tmp_path):
    from_zero = rows(plain, "select user_id, item_id, (rank - 1) * 10 from recommendations")
    result = compare(plain, write_lists(tmp_path / "same.csv", from_zero))
    [(value, users)] = rows(
        plain,
        """select value, users from metrics
           where (system, metric, positives, slice) = ('served', 'ndcg@5', 'all', 'all')""",
    )
    assert line(result, CUTOFF) == [users, round(value, 4), round(value, 4), 0]
    assert "Neither is clearly better" in result.output
    [(top,)] = rows(plain, "select top_title_share from list_health where system = 'served'")
    assert health(result, "top title share") == [f"{top:.1%}"] * 2
    assert ", 0 of those users get other titles" in result.output


def test_perfect_lists_win_and_a_missing_list_scores_zero(plain, tmp_path):
    answers = rows(plain, "select user_id, item_id, 1 from outcomes where has_history order by user_id")
    others = [row for row in answers if row[0] != answers[0][0]]
    result = compare(plain, write_lists(tmp_path / "answers.csv", others))
    users, _, theirs, _ = line(result, CUTOFF)
    assert theirs == round((users - 1) / users, 4)
    assert "B is better than A" in result.output and "B lacks 1 of" in result.output


def test_a_changed_list_is_shown_with_what_came_and_went(plain, tmp_path):
    lists = rows(plain, "select user_id, item_id, rank from recommendations order by user_id, rank")
    user, dropped, _ = lists[0]
    result = compare(plain, write_lists(tmp_path / "one.csv", [(user, "newcomer", 1), *lists[1:]]))
    assert ", 1 of those users get other titles" in result.output and f"User {user} " in result.output
    assert ["1", "-", dropped, "+", "newcomer"] in [text.split() for text in result.output.splitlines()]


def test_dated_lists_are_judged_each_at_its_cutoff(plain, tmp_path):
    same = rows(plain, f"select user_id, item_id, rank, '{CUTOFF}' from recommendations")
    useless = [(user, "no such item", rank, NEXT) for user, _, rank, _ in same]
    file = write_lists(tmp_path / "dated.csv", same + useless, ("user_id", "item_id", "rank", "cutoff"))
    result = compare(plain, file, "--until", NEXT)
    first, second, pooled = (line(result, cutoff) for cutoff in (CUTOFF, NEXT, "all"))
    assert first[3] == 0 and second[2] == 0
    assert max(first[0], second[0]) <= pooled[0] < first[0] + second[0]  # a user counts once


def test_another_project_file_is_built_apart_and_publishes_nothing(plain):
    other = shutil.copy(plain.project.file, plain.project.folder / "other.toml")
    services.configure(other, ranking={"features": ["user"]}, publish={"path": "out"})
    files = {file: file.stat().st_mtime_ns for file in plain.store.derived.rglob(f"{CUTOFF}.*")}
    result = compare(plain, other)
    _, ours, theirs, gain = line(result, CUTOFF)
    assert 0 < theirs != ours and gain == pytest.approx(theirs - ours, abs=2e-4)
    assert result.output.count(" last viewed ") == 3
    assert files == {file: file.stat().st_mtime_ns for file in files}
    assert not (plain.project.folder / "out").exists()


def test_a_trial_card_is_not_hidden_by_the_archive_of_the_old_one(tmp_path):
    first = services.event_log(tmp_path)
    second = shutil.copy(first, tmp_path / "other.toml")
    assert shared_archives(load_project(second), load_project(first)) == {"catalog": True}
    services.configure(second, items={"card": ["description"]})
    assert shared_archives(load_project(second), load_project(first)) == {"catalog": False}


@pytest.mark.parametrize(
    ("header", "options", "cutoff", "message"),
    [
        (("user_id", "item", "rank"), [], CUTOFF, "no column 'item_id'"),
        (("user_id", "item_id", "rank"), ["--until", NEXT], CUTOFF, "one cutoff only"),
        (("user_id", "item_id", "rank"), [], LAST_DAY, "No window has closed"),
    ],
)
def test_what_cannot_be_compared_is_refused_by_name(plain, tmp_path, header, options, cutoff, message):
    result = compare(
        plain, write_lists(tmp_path / "lists.csv", [("a", "b", 1)], header), *options, cutoff=cutoff
    )
    assert result.exit_code == 1 and message in result.output
