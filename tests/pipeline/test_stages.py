"""Each stage is built again for just the settings and the code that it reads."""

import sys
import threading
from collections import defaultdict
from pathlib import Path

import pytest

from recsys_dagster import digests, packaged
from recsys_dagster.orchestration.graph import recipes
from recsys_dagster.orchestration.launch import run_cutoff
from recsys_dagster.store.recipe import Recipe
from recsys_dagster.workspace import open_workspace
from tests import services

AFTER_LISTS = {"recommendations", "outcomes", "metrics", "exposure_estimates", "eval_report"}


def rebuilt(project_file):
    run = run_cutoff(open_workspace(project_file), services.CUTOFF)
    built = (event.materialization for event in run.get_asset_materialization_events())
    return {one.asset_key.to_user_string() for one in built if not one.metadata["reused"].value}


@pytest.fixture
def settled(built_copy):
    """The copy's sources are read once more, since they have moved."""
    rebuilt(built_copy.project.file)
    return built_copy.project.file


def test_a_setting_rebuilds_only_what_reads_it_and_leaves_no_stale_table(settled):
    assert (
        rebuilt(services.configure(settled, ranking={"discovery": 0, "genre_lean": 0, "fatigue": 0}))
        == AFTER_LISTS
    )
    assert services.rows(open_workspace(settled), "from reserve where rank != ranker_rank") == []
    assert rebuilt(services.configure(settled, ranking={"without": ["user"]})) == {
        "training_set",
        "ranker",
        *AFTER_LISTS,
    }
    assert services.rows(open_workspace(settled), "from ranker where feature = 'idle_time'") == []


@pytest.mark.parametrize(
    ("part", "expected"), [("report", {"eval_report"}), ("lists", {*AFTER_LISTS, "similar_items"})]
)
def test_an_edit_rebuilds_only_the_stages_that_can_reach_it(settled, monkeypatch, part, expected):
    parts = digests._parts()
    monkeypatch.setattr(digests, "_parts", lambda: parts | {part: ("edited", parts[part][1])})
    assert rebuilt(settled) == expected


def test_a_stage_runs_no_code_or_query_that_its_version_leaves_out(tmp_path, monkeypatch, tiny_model):
    ran, materialise = defaultdict(set), Recipe.materialise

    def traced(recipe, *arguments):
        def note(frame, event, argument):
            if frame.f_code is packaged.query.__wrapped__.__code__:
                ran[recipe.name].add(packaged.PACKAGE / frame.f_locals["name"])
            ran[recipe.name].add(frame.f_code.co_filename)

        packaged.query.cache_clear()
        sys.settrace(note), threading.settrace(note)
        try:
            return materialise(recipe, *arguments)
        finally:
            sys.settrace(None), threading.settrace(None)

    monkeypatch.setattr(Recipe, "materialise", traced)
    arms = [{"name": name, "share": 0.5, "system": name} for name in ("popularity", "ranker")]
    file = services.configure(
        services.warehouse(tmp_path, tiny_model),
        publish={"path": "out"},
        experiment={"name": "first", "start": services.CUTOFF, "arms": arms},
    )
    for recipe in recipes(services.build(file).project):
        own = (Path(file) for file in ran[recipe.name] if Path(file).is_relative_to(packaged.PACKAGE))
        parts = {Path(file.relative_to(packaged.PACKAGE).parts[0]).stem for file in own}
        assert len(parts) > 3
        assert {f"code in {part}" for part in parts - {"orchestration"}} <= recipe.code.keys(), recipe.name
