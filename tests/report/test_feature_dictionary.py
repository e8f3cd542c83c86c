from recsys_dagster.packaged import TOP
from recsys_dagster.report.feature_dictionary import markdown


def test_the_docs_are_in_step_with_the_definitions():
    remedy = "run: python -m recsys_dagster.report.feature_dictionary > docs/features.md"
    assert (TOP / "docs" / "features.md").read_text(encoding="utf-8") == markdown(), remedy
