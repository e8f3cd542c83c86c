from recsys_dagster.evaluation.feature_dictionary import markdown
from recsys_dagster.packaged import TOP


def test_the_docs_are_in_step_with_the_definitions():
    remedy = "run: python -m recsys_dagster.evaluation.feature_dictionary > docs/features.md"
    assert (TOP / "docs" / "features.md").read_text(encoding="utf-8") == markdown(), remedy
