import csv
import gzip
import json

import duckdb
import pyarrow.parquet as pq
import pytest

from recsys_dagster.errors import UserError
from recsys_dagster.store.export import write_rows

FORMULAS = ["=1+1", "+81", "-2+3", "@SUM(A1)", "\t=1", " =1", "＝1"]
HARMLESS = ['a "b", c\nd', "1=1", "日本語", "007"]


def write(
    file, titles, sql="select title as item_id, title, -1.5 as score from (select unnest(titles) as title)"
):
    db = duckdb.connect()
    db.execute("set variable titles = ?", [titles])
    return write_rows(db, sql.replace("titles", "getvariable('titles')"), file)


@pytest.mark.parametrize(("name", "delimiter"), [("out.csv", ","), ("out.TSV", "\t"), ("out.csv.gz", ",")])
def test_a_spreadsheet_gets_text_and_ids_and_numbers_stay_as_they_are(tmp_path, name, delimiter):
    assert write(tmp_path / name, FORMULAS + HARMLESS) == 11
    with (gzip.open if name.endswith("gz") else open)(
        tmp_path / name, "rt", encoding="utf-8", newline=""
    ) as file:
        rows = list(csv.DictReader(file, delimiter=delimiter))
    assert [row["title"] for row in rows] == [f"'{text}" for text in FORMULAS] + HARMLESS
    assert [row["item_id"] for row in rows] == FORMULAS + HARMLESS
    assert {row["score"] for row in rows} == {"-1.5"}


def test_other_formats_keep_text_exactly(tmp_path):
    for name in ("out.parquet", "out.jsonl"):
        write(tmp_path / name, FORMULAS + HARMLESS)
    lines = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text(encoding="utf-8").splitlines()]
    assert [line["title"] for line in lines] == FORMULAS + HARMLESS
    assert pq.read_table(tmp_path / "out.parquet")["title"].to_pylist() == FORMULAS + HARMLESS


def test_json_lines_hold_no_nan_which_strict_parsers_refuse(tmp_path):
    write(tmp_path / "out.jsonl", [], "select 'nan'::float as a, 'inf'::double as b, 0.1::float as c")
    assert json.loads((tmp_path / "out.jsonl").read_text()) == {"a": None, "b": None, "c": pytest.approx(0.1)}


def test_a_failed_export_leaves_the_earlier_file(tmp_path):
    file = tmp_path / "it's [here].csv"
    write(file, ["kept"])
    with pytest.raises(duckdb.Error):
        write(file, [], "select if(range < 100000, 'x', error('midway')) as title from range(200000)")
    assert "kept" in file.read_text()
    assert list(tmp_path.iterdir()) == [file]


@pytest.mark.parametrize("name", ["out.xlsx", "out", "out.parquet.gz", "a file/out.csv"])
def test_a_name_that_cannot_be_written_is_refused(tmp_path, name):
    (tmp_path / "a file").touch()
    with pytest.raises(UserError, match=name):
        write(tmp_path / name, ["x"])
