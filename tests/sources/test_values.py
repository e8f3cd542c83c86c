"""Times, flags, numbers, lists and vectors."""

from datetime import date, datetime, timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from recsys_dagster.sources.ages import years

AT_9_03 = [
    "2024-01-05 09:03:00", "2024-01-05T09:03", "2024-01-05T00:03:00Z", "2024-01-05 00:03:00.000000 UTC",
    "2024-01-04T19:03:00-05:00", "2024-01-05 05:33:00 +0530", "2024/1/5 9:03", "2024年1月5日 9:03",
    "05.01.2024 09:03", "Fri, 05 Jan 2024 00:03:00 GMT", "Thu, 4 Jan 2024 19:03:00 EST",
    "5 Jan 2024 01:03 +0100", "January 5, 2024 9:03 AM", "2024-01-05 01:03:00 Europe/Paris", "202401050903",
    "20240105090300", "20240105T000300Z", "1704412980", "1704412980.0", "1704412980000", "1704412980000000",
    "1704412980000000000", "1.70441298E9",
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
    catalogue(site, ["Kids", "B", "C", "D", "12"], min_age="x")
    assert "4 rows: unreadable x (items.csv line 2: 'Kids'" in site.refusal()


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


def test_unix_times_that_a_spreadsheet_rounded_are_refused(site):
    site.views(*(f"u,a,1.7044{n}E+09" for n in range(9)))
    assert "A spreadsheet has rounded" in site.refusal()
    site.views("a,i,1.7044E9", "b,i,1.704412980000000000e+09", "c,i,1.70441298E+12")
    assert [time[11:] for _, time in site.rows(TIMES)] == ["05:26:40", "09:03:00", "09:03:00"]


def test_a_source_has_its_own_zone_and_int96_is_an_instant(site):
    site.configure(views={"timezone": "America/Los_Angeles"})
    site.views("naive,i,2024-01-04 16:03:00", "zoned,i,2024-01-05T00:03:00Z", "bare,i,2024-01-05")
    site.parquet(
        "views1.parquet", "select 'typed' as user, 'i' as item, timestamp '2024-01-04 16:03' as time"
    )
    spark = pa.table({"user": ["int96"], "item": ["i"], "time": [datetime(2024, 1, 5, 0, 3)]})
    pq.write_table(spark, site.folder / "views2.parquet", use_deprecated_int96_timestamps=True)
    expected = dict.fromkeys(("naive", "zoned", "typed", "int96"), "2024-01-05 09:03:00")
    assert dict(site.rows(TIMES)) == expected | {"bare": "2024-01-05 12:00:00"}
    assert site.rows("select distinct known_on from views") == [(date(2024, 1, 5),)]


@pytest.mark.parametrize(
    ("zone", "day"),
    [
        ("America/Vancouver", date(2026, 12, 14)),  # its rules changed in 2026, so databases differ
        ("Africa/Casablanca", date(2026, 12, 14)),
        ("America/Havana", date(2024, 11, 2)),  # midnight comes twice
        ("America/Nuuk", date(2024, 3, 30)),  # the last hour is skipped
    ],
)
def test_rows_are_dated_by_the_instant_at_which_the_cutoff_ends(site, zone, day):
    site.configure(timezone=zone)
    end = site.workspace.project.end_of(day)
    site.views(f"a,i,{end.timestamp() - 1}", f"b,i,{end.timestamp()}")
    assert site.rows("select user_id, known_on from views") == [("a", day), ("b", day + timedelta(days=1))]


def test_marks_for_no_value_are_not_ids(site):
    marks = ["\\N", "NULL", "null", "(not set)", "(none)", "undefined", "<NA>", "#N/A", "None", "nan"]
    site.configure(views={"max_bad_share": 1, "null_values": ["-1"]})
    site.views(*(f"{user},a,20240105" for user in (*marks, "NA", "Null")), "u,\\N,20240105")
    site.parquet("views1.parquet", "select '(not set)' as user, 'a' as item, 20240105 as time")
    site.parquet("views2.parquet", "select -1 as user, 'a' as item, 20240105 as time")
    assert site.rows("select user_id from views") == [("NA",), ("Null",)]
    assert site.read()["views"].figures["set aside: empty user"] == len(marks) + 2


def test_marks_depend_on_the_role(site):
    catalogue(site, ["\\N", "(not set)", "Null", "None", "NA"], title="x", genre="x", series="x")
    assert site.rows("select series, title, genres from items_now") == [
        ("NA", "NA", []),
        ("Null", "Null", ["Null"]),
        ("a", None, []),
        ("b", None, []),
        ("d", "None", []),
    ]


@pytest.mark.parametrize("rule", ["exclude_if", "available_until", "region"])
def test_a_rule_that_a_tool_did_not_know_excludes_and_a_null_does_not(site, rule):
    catalogue(site, ["\\N", "NULL", "#N/A", "(not set)"], **{rule: "x"})
    assert site.rows("select excluded_by, regions from items_now") == [("x", None)] * 2 + [(None, None)] * 2
    assert column(site, "excluded_by") == [None, None, "x", "x"]


def test_an_empty_list_of_regions_is_everywhere(site):
    site.configure(items={"path": "items.*", "key": "id", "region": "x"})
    site.write("items.csv", 'id,x\na,[]\nb,"na,\\N"\n')
    site.parquet("items.parquet", "select 'c' as id, []::text[] as x")
    assert column(site, "excluded_by") == [None] * 3
    assert column(site, "regions") == [None, ["NA"], None]


def test_separators_part_values_and_leave_names_whole(site):
    cells = {
        "Ann Lee, Bo Ray,Cy": ["Ann Lee", "Bo Ray", "Cy"],
        "Robert Downey, Jr., Ann Lee, \\N": ["Robert Downey, Jr.", "Ann Lee"],
        "Austen, Jane": ["Austen, Jane"],
        '["Lee, Ann Mary", "Bo"]': ["Lee, Ann Mary", "Bo"],
    }
    catalogue(site, cells, people="x", genre="x", separators={"x": ","})
    assert column(site, "people") == list(cells.values())
    assert column(site, "genres")[2] == ["Austen", "Jane"]
    catalogue(site, ["Le Guin, Ursula K.; Austen, Jane"], max_shrink=1, separators={"x": ";"})
    assert site.rows("select people from items_now where not withdrawn") == [
        (["Le Guin, Ursula K.", "Austen, Jane"],)
    ]


AGES = {
    0: ["G", "tv-y", "TV G", "U", "All Ages", "FSK 0", "under 13", "<18", "17 and under", "0-6"],
    7: ["TV-Y7", "TV-Y7-FV", "7+"],
    10: ["PG", "TV-PG", "E10+"],
    12: ["12A", "PG12", "gb/12A", "PEGI 12"],
    13: ["PG-13", "pg13", "US:PG-13", "13–17"],
    15: ["R15+", "MA 15+", "Ｒ１５＋"],
    16: ["FSK 16", "FSK ab 16 Jahren", "16+"],
    17: ["R", "Rated R", "TV-MA", "TV-MA-LS", "Mature 17+"],
    18: ["NC-17", "nc17", "R18", "R-18+", "18 to 24"],
    25: ["25-34", "age_25_34"],
    65: ["65+", "age_65_inf", "65 or older"],
    None: ["NR", "M", "-1", "90 min", "2024-01", "not under 16"],
}


def test_age_codes_and_bands():
    expected = {text: age for age, texts in AGES.items() for text in texts}
    assert {text: years(text, {}) for text in expected} == expected


def test_titles_and_profiles_share_their_codes(site):
    codes = ["PG-13", "kids", "3", "12", *["NR", "Not Rated"] * 4]
    catalogue(site, codes, min_age="x", age_codes={"Kids": 6, "3": 16})
    site.configure(users={"path": "items.csv", "key": "id", "age": "x"})
    expected = [13, 6, 16, 12, *[None] * 8]
    assert column(site, "min_age") == expected
    assert [age for _, age in site.rows("select user_id, age from users")] == expected


def test_an_age_that_restricts_nothing_cannot_stop_a_run(site):
    site.configure(users={"path": "users.csv", "key": "id", "age": "age"})
    site.write("users.csv", "id,age\n" + "".join(f"u{n},young\n" for n in range(9)))
    assert site.rows("select distinct age from users") == [(None,)]
