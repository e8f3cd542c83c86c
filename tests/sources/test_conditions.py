"""`[items] eligible_if` and `[views] where`."""

import duckdb
import pytest

ROWS = """
    from (values
        ('a', true, 'live', 100, 90, date '2024-01-02', 1234567890123456789, ['x', 'y']),
        ('b', false, 'live', 5, 30, date '2023-01-02', 1234567890123456788, ['xx']),
        ('c', null, 'gone', null, 1, null, null, []),
        ('d', true, null, 30, 200, date '2025-01-02', 1, ['x'])
    ) t(id, is_active, "Sale Status", stock, needed, added, owner, tags)"""
ELIGIBLE = {
    "is_active": "ad",
    "NOT Is_Active": "b",
    "is_active = 1 and sale_status = 'live'": "a",
    "is_active is not true": "bc",
    """"Sale Status" in ('live', 'soon') -- on sale""": "ab",
    "stock >= 30": "ad",
    "stock > needed": "a",
    "coalesce(stock, 0) / needed < 0.5": "bcd",
    "added >= '2024-01-01' and year(added) < 2025": "a",
    "'x' in tags and len(tags) < 2": "d",
    "owner <> 1234567890123456789": "bd",
}


@pytest.mark.parametrize(("condition", "eligible"), ELIGIBLE.items())
def test_a_condition_reads_every_format_alike(site, condition, eligible):
    formats = ("csv", "jsonl", "parquet")
    for suffix in formats:
        rows = f"select * replace (id || '{suffix}' as id) {ROWS}"
        duckdb.execute(f"copy ({rows}) to '{site.folder}/items.{suffix}'")
    site.views("u,acsv,20240105")
    site.configure(items={"path": "items.*", "key": "id", "eligible_if": condition})
    assert dict(site.rows("select item_id, excluded_by from catalog")) == {
        item + suffix: None if item in eligible else "eligible_if" for item in "abcd" for suffix in formats
    }


def test_a_value_that_cannot_be_read_excludes(site):
    site.configure(items={"path": "items.csv", "key": "id", "eligible_if": "not coalesce(banned, false)"})
    site.write("items.csv", "id,banned\na,no\nb,\\N\nc,maybe\n")
    assert site.rows("select item_id from catalog where excluded_by is null") == [("a",), ("b",)]
    assert site.read()["catalog"].figures["unreadable banned"] == 1


def test_rows_that_where_leaves_out_are_counted_and_are_not_bad(site):
    site.configure(views={"where": "seconds >= 30"})
    rows = ["u,a,20240105,120", *[",b,never,5"] * 200, "u,c,20240105,"]
    site.write("views.csv", "\n".join(["user,item,time,seconds", *rows, ""]))
    about = site.read()["views"]
    assert (about.rows, about.figures["set aside: left out by where"]) == (1, 201)
    assert not any(about.problems.values())
    site.write("views.csv", "\n".join(["user,item,time,seconds", *rows, *["u,d,20240105,0:45"] * 4, ""]))
    assert "4 of 5 rows are bad. 4 rows: unreadable seconds" in site.refusal()


def test_the_columns_of_a_condition_are_a_rules(site):
    site.configure(items={"path": "items*", "key": "id", "snapshot": "day", "eligible_if": "hold is null"})
    site.write("items.jsonl", '{"id": "a", "day": 20240101, "hold": "x"}\n{"id": "a", "day": 20240102}\n')
    assert "[items] eligible_if: no row of the dump of 2024-01-02" in site.refusal()
    site.configure(views={"where": "tiem > 0"})
    assert "has no column 'tiem'. Did you mean 'time'?" in site.refusal()


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ("item ==== 1 and", "is not a SQL condition"),
        ("item); select (1", "is not a SQL condition"),
        ("nope(item)", "cannot be worked out"),
        ("lower(item)", "be true or false"),
        ("time < now()", "not the clock"),
        ("item in (from 'other.csv')", "only the row's own columns"),
    ],
)
def test_bad_sql_is_refused_with_its_key(site, condition, cause):
    site.configure(views={"where": condition})
    message = site.refusal()
    assert message.startswith("[views] where")
    assert cause in message
