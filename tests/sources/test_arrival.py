"""Dumps that are half-copied, or mixed with an earlier export."""

import os
import shutil
import uuid
from datetime import date

import pytest

from recsys_dagster.sources.completeness import whole_through
from recsys_dagster.sources.files import find_files
from tests.sources.confirming import confirm

IDS = [f"i{number}" for number in range(40)]
PARTS = [f"part-{number}.csv" for number in range(4)]
JOBS = [uuid.UUID(int=number, version=4) for number in range(4)]


@pytest.fixture
def site(site):
    site.configure(items={"path": "items", "key": "id", "snapshot": "day"})
    site.views("u,i0,2024-01-01", "u,i1,2024-01-20")
    return site


def dump(site, day, ids=IDS, names=PARTS, marked=False):
    folder = f"items/day=2024-01-{day:02}" if day else "items"
    for number, name in enumerate(names):
        site.write(f"{folder}/{name}", "\n".join(["id", *ids[number :: len(names)], ""]))
    if marked:
        site.write(f"{folder}/_SUCCESS", "")
    return site.folder / folder


def listed(site, day=31):
    return len(site.rows("from items_now where not withdrawn", date(2024, 1, day)))


def whole(site):
    return whole_through(site.workspace.project, site.workspace.store)


def age(*files, seconds=86_400):
    for file in files:
        os.utime(file, (file.stat().st_mtime - seconds,) * 2)


def test_a_dump_without_its_marker_is_left_out_until_it_has_it(site):
    dump(site, 5, marked=True)
    folder = dump(site, 10, IDS[:38])
    assert "no _SUCCESS" in site.read(date(2024, 1, 9))["catalog"].problems["newest_dump_whole"]
    assert (listed(site), whole(site)) == (40, date(2024, 1, 9))
    assert "items/day=2024-01-10" in site.refusal(date(2024, 1, 10))
    (folder / "_SUCCESS").touch()
    assert (listed(site), whole(site)) == (38, date(2024, 1, 19))
    (folder / "_SUCCESS").unlink()
    assert "no _SUCCESS" in site.refusal()
    shutil.rmtree(folder)
    assert "of 2024-01-10, is gone" in site.refusal()


def test_a_failed_export_holds_up_only_its_own_cutoffs(site):
    dump(site, 5, marked=True)
    dump(site, 10, IDS[:38])
    dump(site, 15, IDS[:39], marked=True)
    site.read(date(2024, 1, 15))
    confirm(site, site.refusal(date(2024, 1, 14)))
    assert listed(site, 14) == 38


@pytest.mark.parametrize("in_paths", [True, False])
def test_a_dump_waits_for_its_ready_file(site, in_paths):
    site.configure(ready_file="ready/{date}")
    site.write("ready/2024-01-09", "")
    for day, ids in {5: IDS, 10: IDS[:38]}.items():
        if in_paths:
            dump(site, day, ids)
        else:
            site.write(
                f"items/{len(ids)}.csv", "id,day\n" + "".join(f"{id},2024-01-{day:02}\n" for id in ids)
            )
    assert listed(site) == 40
    assert "ready/2024-01-10, is not there" in site.refusal(date(2024, 1, 12))
    site.write("ready/2024-01-10", "")
    assert listed(site) == 38


@pytest.mark.parametrize(
    ("names", "lost"),
    [
        (PARTS, 2),
        (PARTS, 0),
        ([f"{n:012}.csv" for n in range(4)], 1),
        ([f"x-{n}-of-4.csv" for n in range(1, 5)], 0),
    ],
)
def test_a_gap_in_the_shards_is_named(site, names, lost):
    dump(site, 5, names=names)
    (dump(site, 10, names=names) / names[lost]).unlink()
    assert f"{names[lost]} is missing" in site.refusal(date(2024, 1, 10))
    assert listed(site) == 40


@pytest.mark.parametrize(("ids", "names"), [(IDS[:20], PARTS), (IDS[:30], PARTS[:3]), ([], PARTS[:1])])
def test_a_short_dump_stops_the_run_until_it_is_confirmed(site, ids, names):
    dump(site, 5)
    dump(site, 10, ids, names)
    message = site.refusal()
    assert f"day=2024-01-10: the dump of 2024-01-10 has {len(ids)} rows after 40" in message
    confirm(site, message)
    assert (listed(site, 9), listed(site)) == (40, len(ids))


def test_a_second_short_dump_does_not_excuse_the_first(site):
    dump(site, 5)
    site.read()
    dump(site, 10, IDS[:10])
    dump(site, 11, IDS[:10])
    assert "10 rows after 40" in site.refusal()
    shutil.rmtree(site.folder / "items/day=2024-01-11")
    dump(site, 12)
    assert listed(site, 10) == 40
    assert "10 rows between 40 and 40" in site.refusal(date(2024, 1, 11))


def test_an_overwritten_table_that_is_half_written_is_not_archived(site):
    site.configure(items={"snapshot": None})
    folder = dump(site, None, marked=True)
    site.read()
    (folder / "_SUCCESS").unlink()
    assert "no _SUCCESS" in site.refusal()
    (folder / "_SUCCESS").touch()
    (folder / PARTS[3]).unlink()
    message = site.refusal()
    assert "from 40 to 30 keys, in 3 of 4 files" in message
    confirm(site, message)
    assert listed(site) == 30


@pytest.mark.parametrize("day", [10, None])
def test_a_stale_shard_is_known_by_its_keys(site, day):
    site.configure(items={"snapshot": day and "day"})
    dump(site, day)
    folder = dump(site, day, IDS[:39], PARTS[:3])
    assert "9 of the 10 keys in part-3.csv" in site.refusal()
    (folder / PARTS[3]).unlink()
    assert listed(site) == 39


@pytest.mark.parametrize(
    "names",
    [
        PARTS[:3],
        ["x-0-of-2.csv", "x-1-of-2.csv", "x-0-of-1.csv"],
        [f"part-0-{JOBS[0]}.csv", f"part-1-{JOBS[0]}.csv", f"part-2-{JOBS[1]}.csv"],
    ],
)
def test_a_stale_shard_is_known_by_its_age_or_name(site, names):
    age(dump(site, 10, names=names) / names[2])
    message = site.refusal()
    assert "stale shard" in message
    assert names[2] in message


def test_sound_dumps_are_read(site):
    age(*list(dump(site, 1).iterdir()))  # and then one shard is corrected by hand
    (site.folder / "items/day=2024-01-01" / PARTS[0]).touch()
    dump(site, 2, IDS[:36], PARTS[:2])
    dump(site, 3, [*IDS, *IDS[1:], *IDS[2:], *IDS], PARTS[:3])
    dump(site, 4, names=[f"part-{number}-{job}.csv" for number, job in enumerate(JOBS)])
    dump(site, 5, names=[f"part-{number}-{JOBS[0]}.csv" for number in (0, 7, 31)], marked=True)
    dump(site, 6)
    about = site.read()["catalog"]
    assert (about.figures["dumps"], about.problems["newest_dump_whole"]) == (6, None)


def test_numbers_that_count_no_shards_are_no_gap(site):
    site.configure(views={"path": "log"})
    for day, workers in {1: [0], 2: [1, 2], 3: [2, 7], 8: [1, 5]}.items():
        site.write(f"items/items_2024-01-{day:02}.csv", f"id,day\ni0,2024-01-{day:02}\n")
        site.write(f"log/part-202401{day:02}.csv", "user,item,time\n")
        for worker in workers:
            site.write(f"log/2024/01/{day}/part.{worker}.csv", f"user,item,time\nu,i0,2024-01-{day:02}\n")
    assert [about.unfinished for about in site.read().values()] == [[], []]
    site.write("log/2024/01/8/_SUCCESS", "")
    site.read()
    assert whole(site) == date(2024, 1, 8)


def test_dumps_in_undated_folders_are_checked_too(site):
    for run, day in (("first", 5), ("second", 10)):
        for name in PARTS[:2]:
            site.write(f"items/{run}/{name}", f"id,day\ni0,2024-01-{day:02}\n" if day == 10 else "id,day\n")
    site.write("items/first/_SUCCESS", "")
    assert "only items/second has no _SUCCESS" in site.refusal()
    site.write("items/second/_SUCCESS", "")
    assert "items/second holds a stale shard" in site.refusal()


def test_a_marked_day_of_views_is_whole_and_an_unmarked_one_is_awaited(site):
    site.configure(items=None, views={"path": "log"})
    for day in (10, 11):
        site.write(f"log/day=2024-01-{day}/part-0.csv", f"user,item,time\nu,i{day},2024-01-{day}\n")
    site.write("log/day=2024-01-10/_SUCCESS", "")
    assert "no _SUCCESS" in site.refusal(date(2024, 1, 11))
    assert (site.read()["views"].rows, whole(site)) == (1, date(2024, 1, 10))
    marker = site.folder / "log/day=2024-01-11/_SUCCESS"
    marker.touch()
    assert (site.read()["views"].rows, whole(site)) == (2, date(2024, 1, 11))
    os.utime(marker, (site.workspace.project.end_of(date(2024, 1, 11)).timestamp() - 60,) * 2)
    site.read()
    assert whole(site) == date(2024, 1, 10)


def test_a_dump_that_spells_its_ids_anew_stops_the_run(site):
    site.views(*(f"u,{id},2024-01-01" for id in IDS))
    dump(site, 5)
    dump(site, 10, [id.upper() for id in IDS[:9]] + IDS[9:])
    assert "9 viewed items otherwise than [views] does, such as 'I0' for 'i0'" in site.refusal()


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("d", ["d/a/1.csv"]),
        ("d/*", ["d/a/1.csv"]),
        ("d/*/*.csv", ["d/a/1.csv"]),
        ("**/*.csv", ["d/a/1.csv"]),
        ("d/**", ["d/a/1.csv"]),
        ("d/_old/*.csv", ["d/_old/2.csv"]),
        ("d/_o*", ["d/_old/2.csv"]),
        ("d/.git/**/*.csv", ["d/.git/3.csv"]),
        ("d/a/_5.csv", ["d/a/_5.csv"]),
    ],
)
def test_hidden_names_are_read_only_where_they_are_spelt_out(tmp_path, pattern, found):
    root = tmp_path / "_project"
    for name in ("a/1", "_old/2", ".git/3", ".git/_x/3", "a/_temporary/0/4", "a/_5"):
        (file := root / f"d/{name}.csv").parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    for written in (pattern, f"{root}/{pattern}"):
        assert find_files(root, written, "") == [root / name for name in found]
