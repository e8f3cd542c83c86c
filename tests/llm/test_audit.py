import csv

import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.metrics import cohen_kappa_score

from recsys_dagster.cli.main import recsys
from recsys_dagster.llm.audit import cohens_kappa
from recsys_dagster.onboarding.simulation.news import NEWS_CUTOFF
from tests import services
from tests.llm.endpoints import label_of


def audit(news, *arguments):
    return CliRunner().invoke(recsys, ["audit", "--project", str(news), *map(str, arguments)])


def exported(news, size):
    file = news.parent / f"audit-{size}.csv"
    assert audit(news, "export", "--to", file, "--size", size).exit_code == 0
    with file.open(encoding="utf-8-sig", newline="") as text:
        return list(csv.DictReader(text))


def imported(news, rows, delimiter=","):
    file = news.parent / "verdicts.csv"
    with file.open("w", newline="") as text:
        writer = csv.DictWriter(text, rows[0], delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    return audit(news, "import", file)


def test_verdicts_are_blind_kept_and_override_labels(news, endpoint):
    workspace = services.build(
        services.configure(news, labels={"candidates": 30}), NEWS_CUTOFF, up_to=["training_set"]
    )
    sample = exported(news, 16)
    assert list(sample[0]) == ["pair", "user_id", "item_id", "profile", "item", "verdict"]
    labels = [label_of(row) for row in sample]
    assert 5 <= sum(labels) <= 8  # though few of all labels are 1

    trained = {row[:2] for row in services.rows(workspace, "from training_set", NEWS_CUTOFF)}
    flipped = next(row for row in sample if (row["user_id"], row["item_id"]) in trained)
    verdicts = [label_of(row) ^ (row is flipped) for row in sample]
    rows = [row | {"verdict": ("no", "YES")[verdict]} for row, verdict in zip(sample, verdicts, strict=True)]
    report = f"agreement 93.8%, Cohen's kappa {cohen_kappa_score(labels, verdicts):.2f}"
    assert report in imported(news, rows, delimiter=";").output
    assert "Imported 0 new" in imported(news, rows).output
    assert not {row["pair"] for row in sample} & {row["pair"] for row in exported(news, 500)}

    endpoint.take()
    services.build(news, NEWS_CUTOFF, up_to=["training_set"])
    overridden = """select user_id, item_id from training_set join llm_labels using (user_id, item_id)
                    where training_set.label = audit_verdict and audit_verdict != llm_labels.label"""
    assert services.rows(workspace, overridden, NEWS_CUTOFF) == [(flipped["user_id"], flipped["item_id"])]
    assert endpoint.take() == []


def test_formulas_are_defused_and_a_faulty_file_imports_nothing(news):
    articles = news.parent / "articles.csv"
    articles.write_text(articles.read_text().replace('"article-', '"=article-'))
    workspace = services.build(news, NEWS_CUTOFF, up_to=["llm_labels"])
    sound, other = exported(news, 2)
    assert sound["item_id"].startswith("'=article-")
    assert "may hold verdicts" in audit(news, "export", "--to", news.parent / "audit-2.csv").output

    sound |= {"verdict": "1"}
    for faulty, words in [
        (other | {"verdict": "maybe"}, "row 3: the verdict 'maybe'"),
        (sound | {"verdict": "0"}, "opposite verdict"),
        (other | {"pair": "pair-0", "verdict": "0"}, "never labelled"),
    ]:
        result = imported(news, [sound, faulty])
        assert result.exit_code == 1 and words in result.output
    assert "columns `pair` and `verdict`" in audit(news, "import", articles).output
    assert not (workspace.store.records / "llm_verdicts").exists()


def test_kappa_agrees_with_scikit_learn():
    first, second = np.random.default_rng(0).random((2, 200)) < [[0.3], [0.6]]
    table = np.histogram2d(first, first | second, bins=2)[0]
    assert cohens_kappa(table) == pytest.approx(cohen_kappa_score(first, first | second))
    assert np.isnan(cohens_kappa(np.array([[5, 0], [0, 0]])))
