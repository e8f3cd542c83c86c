"""Whatever is damaged, right lists end up in force or the failure names the cause.

DAMAGE_SEEDS=100:200 tries other seeds.
"""

import os
import random
from datetime import datetime

import pyarrow as pa
import pytest

from recsys_dagster.delivery.lists import attach_inputs
from recsys_dagster.lists.rule_check import rule_breaks
from recsys_dagster.store import connect
from recsys_dagster.workspace import open_workspace
from tests.live_service import NEWER, command, consume, lists_of, most_listed, reconfigured

SEEDS = range(*map(int, os.environ.get("DAMAGE_SEEDS", "0:5").split(":")))
PLACES = {
    "sources": ["*.csv", "*.parquet", "unique_viewed_series/*/*", "item_information_table/*/*"],
    "derived": [f".recsys/derived/*/{NEWER}.*", ".recsys/derived/*/all.*", ".recsys/derived/**/*.parquet"],
    "records": [".recsys/records/*/*", ".recsys/format.json"],
    "destination": ["out/latest", "out/sets/*/*"],
}


def damage(file, chance):
    content, harm = file.read_bytes(), chance.choice(["delete", "empty", "truncate", "corrupt"])
    at = chance.randrange(len(content))
    if harm == "delete":
        file.unlink()
    elif harm == "corrupt":
        noise = chance.randbytes(max(len(content) // 20, 4))
        file.write_bytes((content[:at] + noise + content[at + len(noise) :])[: len(content)])
    else:
        file.write_bytes(content[: at if harm == "truncate" else 0])
    return harm


def breaks(undamaged, manifest, rows):
    """Return the rules that published rows break, by the sources as they were before the damage."""
    listed = {name: pa.array([row.get(name) for row in rows], pa.string()) for name in ("user_id", "item_id")}
    start, end = (datetime.fromisoformat(manifest[name]) for name in ("served_from", "valid_until"))
    with connect(undamaged.project) as db:
        attach_inputs(db, undamaged.project, undamaged.store, NEWER)
        db.register("listed", pa.table(listed))
        return rule_breaks(db, undamaged.project, undamaged.project.today(), start, "listed", end)


@pytest.mark.parametrize("seed", SEEDS)
def test_right_lists_are_in_force_or_the_failure_names_the_cause(live, live_original, seed):
    chance, folder, title = random.Random(seed), live.project.folder, most_listed(live)
    before, undamaged = consume(live), open_workspace(live_original / "project.toml")
    project_file = reconfigured(live, publish={"blocked": [title]}).project.file
    places = {list(PLACES)[seed % len(PLACES)], chance.choice(list(PLACES))}
    files = [
        chance.choice(sorted(file for pattern in PLACES[place] for file in folder.glob(pattern)))
        for place in sorted(places)
    ]
    harms = {str(file.relative_to(folder)): damage(file, chance) for file in files}
    print(harms)  # shown if the test fails
    names = [file.name for file in files]
    # A dump or a table may be named by its folder, and a file that is gone by the pattern that found it.
    names += [file.parent.name for file in files if file.parent != folder]
    names += [file.parents[1].name for file in files if "snapshot_date" in file.parent.name]

    command(project_file, "status")  # it raises nothing
    commands = [["publish"], ["run", "--cutoff", NEWER]]
    for arguments in chance.sample(commands, len(commands)):
        result = command(project_file, *arguments)
        if result.exit_code:
            assert any(name in result.stderr.rpartition("Error: ")[2] for name in names), result.stderr
            if "destination" not in places:
                assert consume(live) == before or not breaks(undamaged, *consume(live))
            continue
        manifest, rows = consume(live)
        assert (manifest["cutoff"], breaks(undamaged, manifest, rows)) == (str(NEWER), {})
        assert title not in {row["series_id"] for row in rows}
        assert len(lists_of(rows)) >= 0.8 * len(lists_of(before[1]))
