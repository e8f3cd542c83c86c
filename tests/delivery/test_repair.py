import os
import shutil
from pathlib import Path

import pytest

from recsys_dagster.delivery.publication import publish
from recsys_dagster.store.serving_log import publications
from tests.live_service import NEWER, OLDER, command, consume, live_set

HARMS = {
    "deleted": Path.unlink,
    "emptied": lambda file: file.write_bytes(b""),
    "altered": lambda file: file.write_bytes(file.read_bytes().replace(b"1", b"2")),
}


def test_any_damaged_file_in_force_is_named_and_repaired_and_a_rollback_holds(live):
    publish(live.project, live.store, OLDER, by_hand=True)
    rows = consume(live)[1]
    for pattern, harm in [
        ("lists-*", "altered"),
        ("default-*", "deleted"),
        ("manifest.json", "altered"),
        ("manifest.json", "deleted"),
        ("../../latest", "emptied"),
        ("../../latest", "deleted"),
    ]:
        [file] = live_set(live).glob(pattern)
        HARMS[harm](file)
        status = command(live, "status")
        assert status.exit_code == 1
        assert f"{file.resolve()} " in status.stderr
        assert file.name in " ".join(publish(live.project, live.store, NEWER).notes)
        manifest, repaired = consume(live)
        assert (manifest["cutoff"], manifest["newest_cutoff"], repaired) == (str(OLDER), str(NEWER), rows)


def test_a_latest_that_went_back_by_itself_is_repaired(live):
    latest = live.project.folder / "out" / "latest"
    restored = latest.read_bytes()
    publish(live.project, live.store, OLDER, by_hand=True)
    latest.write_bytes(restored)
    assert "replaced" in command(live, "publish").output
    assert consume(live)[0]["cutoff"] == str(OLDER)


def test_a_damaged_manifest_of_an_old_set_is_named_and_blocks_nothing(live):
    old = min(live.project.folder.glob("out/sets/*/manifest.json"))
    old.write_text("")
    result = command(live, "publish", "--cutoff", OLDER)
    assert result.exit_code == 0
    assert str(old) in result.output


def test_a_folder_that_is_not_mounted_fails_until_someone_starts_afresh(live):
    out = live.project.folder / "out"
    shutil.rmtree(out)
    for name in ("status", "publish"):
        assert "Is it mounted?" in command(live, name).stderr
    assert not out.exists()
    assert command(live, "publish", "--take-over").exit_code == 0
    assert consume(live)[0]["cutoff"] == str(NEWER)


@pytest.mark.parametrize("harm", ["deleted", "emptied"])
@pytest.mark.parametrize("place", [0, 1], ids=["an old one", "the newest"])
def test_a_lost_entry_is_rebuilt_and_its_rows_stay(live, harm, place):
    before, logs = publications(live.store), sorted(live.store.records.glob("serving_log/*"))
    entry = sorted(live.store.records.glob("publications/*"))[place]
    HARMS[harm](entry)
    if harm == "emptied":
        assert str(entry) in command(live, "status").stderr
        assert [one["users"] for one in publications(live.store)] == [one["users"] for one in before]
    assert "was rebuilt" in command(live, "publish").output
    assert (publications(live.store), sorted(live.store.records.glob("serving_log/*"))) == (before, logs)
    assert command(live, "status").exit_code == 0


def test_lost_rows_of_the_serving_log_are_named(live):
    log = min(live.store.records.glob("serving_log/*"))
    log.write_bytes(b"")
    for arguments in (["status"], ["sql", "from serving_log"]):
        assert f"{log} is damaged" in command(live, *arguments).stderr


def test_every_file_is_synced_before_its_rename_and_its_folder_after(live, monkeypatch):
    steps, fsync, replace = [], os.fsync, Path.replace

    def syncing(descriptor):
        steps.append(os.fstat(descriptor).st_ino)
        fsync(descriptor)

    def renaming(file, to):
        steps.append(to)
        return replace(file, to)

    monkeypatch.setattr(os, "fsync", syncing)
    monkeypatch.setattr(Path, "replace", renaming)
    publish(live.project, live.store, OLDER, by_hand=True)
    records = [max(live.store.records.glob(f"{kind}/*")) for kind in ("serving_log", "publications")]
    for file in (*live_set(live).iterdir(), live.project.folder / "out" / "latest", *records):
        at = steps.index(file)
        assert steps[at - 1 : at + 2] == [file.stat().st_ino, file, file.parent.stat().st_ino]
