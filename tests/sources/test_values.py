"""Times, flags, numbers, lists and vectors."""

from datetime import date

import pytest

AT_9_03 = [
    "2024-01-05 09:03:00", "2024-01-05T09:03", "2024-01-05T00:03:00Z", "2024-01-05 00:03:00.000000 UTC",
    "2024-01-04T19:03:00-05:00", "2024-01-05 05:33:00 +0530", "2024/1/5 9:03", "2024年1月5日 9:03",
    "05.01.2024 09:03", "Fri, 05 Jan 2024 00:03:00 GMT", "Thu, 4 Jan 2024 19:03:00 EST",
    "5 Jan 2024 01:03 +0100", "January 5, 2024 9:03 AM", "2024-01-05 01:03:00 Europe/Paris", "202401050903",
    "20240105090300", "20240105T000300Z", "1704412980", "1704412980.0", "1704412980000", "1704412980000000",
    "1704412980000000000",
]  # fmt: skip
BARE = ["2024-01-05", "20240105", "2024/1/5", "5 January 2024", "05-Jan-2024"]
UNREADABLE = ["05/01/24", "45296", "2024", "2024-02-30", "2024-01-1", "infinity", "2024-01-05 09:03:00 BST"]
TIMES = "select user_id, viewed_at::timestamp::text from views"


def test_text_times(site):
    site.configure(views={"max_bad_share": 0.5})
    site.views(*(f'"{text}",a,"{text}"' for text in AT_9_03 + BARE + UNREADABLE))
    expected = dict.fromkeys(AT_9_03, "2024-01-05 09:03:00") | dict.fromkeys(BARE, "2024-01-05 12:00:00")
    assert dict(site.rows(TIMES)) == expected


def test_typed_times(site):
    typed = [
        "timestamptz '2024-01-05 00:03:00+00'",
        "timestamp_ns '2024-01-05 09:03:00'",
        "1704412980::double",
    ]
    typed += ["1704412980000000", "1704412980::integer", "' 2024/1/5 9:03'"]
    site.views()
    for number, time in enumerate(typed):
        site.parquet(f"views{number}.parquet", f"select 'u' as user, 'a' as item, {time} as time")
    assert site.rows(TIMES) == [("u", "2024-01-05 09:03:00")] * len(typed)


def test_a_view_belongs_to_its_local_date_on_a_day_without_midnight(site):
    site.configure(timezone="America/Sao_Paulo")
    site.views("a,i,2017-10-15T02:59:59Z", "b,i,2017-10-15T03:00:00Z", "c,i,2017-10-15")
    assert site.rows("select user_id from views", date(2017, 10, 14)) == [("a",)]


def test_ambiguous_dates_need_time_format(site):
    site.views("a,i,03/04/2024 10:00", "b,i,04/04/2024 10:00")
    message = site.refusal()
    assert "views.csv line 2" in message
    assert '[views] time_format to "%d/%m/%Y" or' in message
    site.configure(views={"time_format": "%m/%d/%Y"})
    assert site.rows(TIMES)[0] == ("a", "2024-03-04 10:00:00")
    site.views("a,i,03/04/24 10h00")
    site.configure(views={"time_format": "%d/%m/%y %Hh%M"})
    assert site.rows(TIMES) == [("a", "2024-04-03 10:00:00")]
    site.configure(views={"time_format": "DD/MM/YY"})
    assert "time_format (DD/MM/YY) does not read them. It takes strptime codes" in site.refusal()
    site.configure(views={"time_format": "%Q"})
    assert "time_format" in site.refusal()


@pytest.mark.parametrize(("telling", "read"), [("13/04/2024", "2024-04-03"), ("04/13/2024", "2024-03-04")])
def test_one_date_can_tell_whether_the_day_is_first(site, telling, read):
    site.views("a,i,03/04/2024", f"b,i,{telling}")
    assert site.rows(TIMES)[0] == ("a", f"{read} 12:00:00")


def catalogue(site, values, **roles):
    site.configure(items={"path": "items.csv", "key": "id", **roles})
    rows = ['{},"{}"'.format(chr(97 + place), text.replace('"', '""')) for place, text in enumerate(values)]
    site.write("items.csv", "\n".join(["id,x", *rows, ""]))


def column(site, sql):
    return [value for _, value in site.rows(f"select item_id, {sql} from items_now")]


def test_an_empty_flag_is_false_and_an_unreadable_one_excludes(site):
    catalogue(site, ["true", "TRUE", "1", "yes", "maybe", "False", "0", "no", ""], exclude_if="x")
    assert column(site, "excluded_by") == ["x"] * 5 + [None] * 4
    assert site.read()["catalog"].figures["unreadable x"] == 1


def test_an_empty_bound_is_open_and_an_unreadable_one_excludes(site):
    catalogue(site, ["2024-03-01", "", "TBD", "9999-12-31 23:59:59"], available_until="x")
    assert column(site, "available_until::timestamp::text") == ["2024-03-01 00:00:00", None, None, None]
    assert column(site, "excluded_by") == [None, None, "x", None]


def test_a_rule_that_is_mostly_unreadable_stops_the_run(site):
    catalogue(site, ["PG", "R", "G", "PG-13", "12"], min_age="x")
    assert "4 rows: unreadable x (items.csv line 2: 'PG'" in site.refusal()


def test_numbers(site):
    catalogue(
        site, ["90", "1,5", "1,200.25", "1.200,25", "1 200", "９０", "15+", "1,234", "NaN"], duration="x"
    )
    assert column(site, "duration") == [90, 1.5, 1200.25, 1200.25, 1200, 90, 15, None, None]


def test_released_is_a_year_or_a_date(site):
    catalogue(site, ["1999", "1999.0", "1999-05", "1927-05-06", "0", ""], released="x")
    assert column(site, "released::text") == [
        "1999-01-01",
        "1999-01-01",
        "1999-05-01",
        "1927-05-06",
        None,
        None,
    ]


def test_many_valued_fields(site):
    lists = ["é | b c|", '["e\u0301", "b\u00a0c"]', "['é', 'b c']", "['é' 'b\\xa0c']", "[é, b c]"]
    catalogue(site, [*lists, "[a] or [b]", "[]"], genre="x", card="x")
    assert column(site, "genres") == [["é", "b c"]] * 5 + [["[a] or [b]"], []]
    assert column(site, "fields[1]") == ["é | b c|", *["é, b c"] * 4, "[a] or [b]", None]


def test_vectors_that_cannot_be_used_are_counted_and_missing(site):
    good = ["[1, -0.5]", "1|-0.5", "[ 1.  -0.5]"]
    catalogue(site, [*good, "", "[]", "[0, 0]", "[1, null]", "[1, NaN]", "[1, x]", "[1, 2, 3]"], vectors="x")
    assert column(site, "vectors[1]") == [[1, -0.5]] * 3 + [None] * 7
    figures = site.read()["catalog"].figures
    assert (figures["missing x"], figures["wrong length x"]) == (7, 1)


def test_lists_and_json_text_give_the_same_catalogue(site):
    site.configure(items={"path": "items.*", "key": "id", "vectors": "v", "people": "p", "card": ["p", "n"]})
    site.write("items.jsonl", '{"id": "a", "v": [0.1, 2], "p": ["x", "y"], "n": 5}\n')
    site.parquet(
        "items.parquet", "select 'a' as id, [0.1, 2]::double[] as v, ['x', 'y'] as p, 5.0::double as n"
    )
    assert site.rows("select fields, people, len(vectors[1]) from catalog") == [
        (["x, y", "5"], ["x", "y"], 2)
    ]


@pytest.mark.parametrize(
    ("value", "role", "limit"),
    [("x" * 1_000_001, "title", "1,000,000"), ("1|" * 16_384 + "1", "vectors", "16,384")],
    ids=["field", "vector"],
)
def test_limits(site, value, role, limit):
    catalogue(site, [value], **{role: "x"})
    assert f"the limit is {limit}" in site.refusal()
