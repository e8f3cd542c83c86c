import json
import shutil

import pyarrow.parquet as pq
import pytest

from recsys_dagster.delivery.publication import publish
from recsys_dagster.errors import UserError
from recsys_dagster.workspace import open_workspace
from tests import services
from tests.live_service import NEWER, command, consume, live_set, published, reconfigured
from tests.orchestration.schedule import tick


def as_first_released(workspace):
    """Strip what the first release did not write."""
    for file in workspace.project.folder.glob("out/sets/*/manifest.json"):
        fields = json.loads(file.read_text())
        file.write_text(
            json.dumps({key: fields[key] for key in fields.keys() - {"owner", "builds", "checksum"}})
        )
    for file in workspace.store.records.glob("publications/*"):
        pq.write_table(
            pq.read_table(file).drop_columns(["owner", "builds", "destination", "publisher"]), file
        )


def copy_of(workspace, file, home=None, **keys):
    file.parent.mkdir(exist_ok=True)
    shutil.copyfile(workspace.project.file, file)
    keys.setdefault("publish", {"path": str(workspace.project.folder / "out")})
    return open_workspace(services.configure(file, **keys), home)


@pytest.mark.parametrize("is_marked", [True, False], ids=["marked", "of the first release"])
def test_no_copy_of_the_project_file_publishes_and_the_edited_original_does(live, tmp_path, is_marked):
    if not is_marked:
        as_first_released(live)
    before = consume(live)
    shutil.copytree(live.store.home, tmp_path / "whole" / ".recsys")
    copies = [
        copy_of(live, live.project.folder / "trial.toml"),
        copy_of(live, live.project.folder / "trial.toml", tmp_path / "own store"),
        copy_of(live, tmp_path / "elsewhere" / "project.toml"),
        copy_of(live, tmp_path / "elsewhere" / "project.toml", live.store.home),
        *([copy_of(live, tmp_path / "whole" / "project.toml")] if is_marked else []),
    ]
    for copy in copies:
        with pytest.raises(UserError, match=r"another project file .* --take-over"):
            publish(copy.project, copy.store, NEWER, by_hand=True)
    assert consume(live) == before
    assert command(reconfigured(live, list_size=4), "publish").exit_code == 0
    assert max(map(len, published(live).values())) == 4


def test_a_project_that_moved_takes_over_once(live):
    moved = live.project.file.rename(live.project.folder / "moved.toml")
    assert "--take-over" in command(moved, "publish").stderr
    assert command(moved, "publish", "--take-over").exit_code == 0
    assert command(moved, "status").exit_code == 0
    assert str(live.project.folder) not in (live_set(live) / "manifest.json").read_text()
    assert command(shutil.copyfile(moved, live.project.file), "publish").exit_code == 1


def test_a_trial_with_a_destination_of_its_own_stays_out_of_the_serving_log(live):
    trial = copy_of(live, live.project.folder / "trial.toml", publish={"path": "trial-out"})
    assert "logs what another project file" in command(trial, "publish").stderr
    assert not (live.project.folder / "trial-out").exists()


def test_a_trial_that_rebuilds_the_cutoff_in_force_never_goes_live(live):
    before, lists = consume(live), "from recommendations order by all"
    ours = services.rows(live, lists, NEWER)
    trial = copy_of(live, live.project.folder / "trial.toml", ranking={"discovery": 0.6})
    assert command(trial, "run", "--cutoff", NEWER, "--no-publish").exit_code == 0
    assert services.rows(live, lists, NEWER) != ours
    assert consume(live) == before

    with pytest.raises(UserError, match="setting ranking"):
        publish(live.project, live.store, NEWER)
    assert "setting ranking" in tick(live)[NEWER]
    assert command(live, "publish").exit_code == 0
    assert consume(live)[1] == before[1]
