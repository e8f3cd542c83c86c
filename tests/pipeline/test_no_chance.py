"""The lists are a function of the rows, not of how or when they are read."""

from datetime import timedelta

from tests import services
from tests.pipeline.files import built_page, copy_project, rewrite, whole_page
from tests.services import CUTOFF


def shuffle_and_split(file):
    for part in range(3):
        to = file.with_stem(f"{file.stem}-{part}")
        rewrite(file, f"from source where hash(source) % 3 = {part} order by random()", to)
    file.unlink()


def test_row_order_file_split_and_threads(built, tmp_path):
    project_file = copy_project(built.project.file, tmp_path / "other")
    for file in [*tmp_path.rglob("*.csv"), *tmp_path.rglob("*.parquet")]:
        shuffle_and_split(file)
    services.configure(
        project_file,
        users={"path": "profiles-*.csv"},
        impressions={"path": "impressions-*.parquet"},
        runtime={"threads": 1 if built.project.runtime.threads > 1 else 2},
    )
    assert built_page(project_file) == whole_page(built)


def test_other_cutoffs_built_before(built, tmp_path):
    project_file = copy_project(built.project.file, tmp_path / "other")
    for days in (7, -1):
        built_page(project_file, CUTOFF + timedelta(days=days))
    assert built_page(project_file) == whole_page(built)
