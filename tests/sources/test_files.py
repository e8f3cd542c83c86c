"""Files as people save them give the same rows as clean ones."""

import gzip
import json

import pytest

ROWS = [("007", "é a", "2024-01-05 09:03:00"), ("NA", "b", "2024-01-06 23:59:59")]
CLEAN = "user,item,time\n007,é a,2024-01-05 09:03:00\nNA,b,2024-01-06 23:59:59\n"
JSON_LINES = "".join(json.dumps(dict(zip(("User", "item", "time"), row, strict=True))) + "\n" for row in ROWS)
VIEWS = "select user_id, item_id, viewed_at::timestamp::text from views"

SAVED = {
    "byte-order mark and CRLF": ("views.csv", "\ufeff" + CLEAN.replace("\n", "\r\n")),
    "mixed line ends": ("views.csv", CLEAN.replace("\n", "\r\n", 1).replace("00\n", "00\r").rstrip()),
    "semicolons": ("views.CSV", "sep=;\n" + CLEAN.replace(",", ";")),
    "tabs": ("views.tsv", CLEAN.replace(",", "\t")),
    "header case and spaces": ("views.csv", CLEAN.replace("user,item", " USER,Item ").replace(",", " , ")),
    "title and empty rows": ("views.csv", 'Export, "2024\n"\n\n' + CLEAN.replace("\nNA", "\n\n,,\n  \nNA")),
    "quoted line break": ("views.csv", CLEAN.replace("\n", ',"x\ny"\n')),
    "joined files and a total": (
        "views.csv",
        CLEAN.replace("\nNA", "\n\ufeffuser,item,time\nNA") + "Total,2,\n",
    ),
    "gzip": ("views.csv.gz", gzip.compress(CLEAN.encode())),
    "JSON Lines": ("views.jsonl.gz", gzip.compress(JSON_LINES.encode())),
}


@pytest.mark.parametrize(("name", "content"), SAVED.values(), ids=SAVED)
def test_saved_forms_give_the_same_views(site, name, content):
    (site.folder / "views.csv").unlink()
    site.write(name, content)
    assert site.rows(VIEWS) == ROWS
    assert not any(site.read()["views"].problems.values())


def test_shards_may_differ_in_order_type_and_format_or_be_empty(site):
    site.views("1234567890123456789,5,2024-01-05 09:00:00")
    site.parquet(
        "views1.parquet",
        "select timestamp '2024-01-05 09:00' as time, 5 as item, 1234567890123456789 as user",
    )
    site.parquet("views2.parquet", "select '007' as user, 5.0::double as item, 1704412800 as time")
    site.parquet("views3.parquet", "select 1 as user, 2 as item, 3 as time where false")
    site.write("views4.csv", "time,item,user\n2024-01-05T00:00:00Z,5.0,7\n")
    site.write("views5.csv", "")
    site.write("views6.csv", "user,item,time")
    site.write("views7.jsonl", '{"user": 1234567890123456789, "item": 5.0, "time": 1704412800000}\n')
    site.write("views8/item=5/part.csv", "user,time\n8,2024-01-05 09:00\n")
    site.write("views8/_SUCCESS", "")
    typed = "1234567890123456789::decimal(38, 9) as user, '5'::blob as item, '2024-01-05 09:00'::blob as time"
    site.parquet("views9.parquet", f"select {typed}")
    users = ["007", *["1234567890123456789"] * 4, "7", "8"]
    assert site.rows(VIEWS) == [(user, "5", "2024-01-05 09:00:00") for user in users]


def test_an_id_that_only_looks_like_a_float_stays_as_it_is(site):
    site.views(*(f"{user},a,2024-01-05" for user in ("7", "7.0", "007", "1.10")))
    assert site.rows("select user_id from views") == [("007",), ("1.10",), ("7",), ("7.0",)]


def test_ids_that_lost_digits_are_set_aside(site):
    site.views("u1,a,2024-01-05", "1.23457E+18,a,2024-01-05")
    site.parquet("views.parquet", "select 1234567890123456789::double as user, 'a' as item, 20240105 as time")
    assert site.read()["views"].figures["set aside: unreadable user"] == 2


def test_parts_of_a_key_cannot_collide(site):
    site.configure(
        views={"item": ["item", "offer"], "time": None, "last_time": "time"},
        items={"path": "items.csv", "key": ["item", "offer"], "series": "item"},
    )
    site.write("items.csv", "item,offer\na|b,c\na,b|c\na\\,b\n")
    site.write("views.csv", "user,item,offer,time\nu,a|b,c,20240105\nu,a,b|c,20240105\nu,a\\,b,20240105\n")
    joined = "select views.series, key from views join catalog using (item_id)"
    assert site.rows(joined) == [("a", ["a", "b|c"]), ("a\\", ["a\\", "b"]), ("a|b", ["a|b", "c"])]


@pytest.mark.parametrize(("named", "codec"), [("Shift_JIS", "cp932"), ("utf-16", "utf-16")])
def test_another_encoding_works_once_it_is_named(site, named, codec):
    site.write("views.csv", "user,item,time\n髙橋,表①,2024/1/5 9:03\n".encode(codec))
    assert "[views] encoding" in site.refusal()
    site.configure(views={"encoding": named})
    assert site.rows(VIEWS) == [("髙橋", "表①", "2024-01-05 09:03:00")]


FAULTY = {
    "missing column": (
        "views.csv",
        "user,item,tiem\nu,a,2024-01-05\n",
        "no column 'time'. Did you mean 'tiem'?",
    ),
    "column twice": ("views.csv", "user,item,time,time\nu,a,20240105,20240106\n", "2 columns named 'time'"),
    "shard lacks a column": ("views2.csv", "user,time\nu,2024-01-05\n", "views2.csv has no column 'item'"),
    "empty log": ("views.csv", "user,item,time\n", "is empty"),
    "unreadable time": (
        "views.csv",
        "user,item,time\nu,a,soon\n",
        "unreadable time (views.csv line 2: shaped like 'aaaa')",
    ),
    "cut gzip": ("views2.csv.gz", gzip.compress(CLEAN.encode())[:-12], "views2.csv.gz"),
    "cut Parquet": ("views2.parquet", b"PAR1" + bytes(100), "views2.parquet"),
    "spreadsheet": ("views.xlsx", "PK", "views.xlsx is not named as Parquet"),
    "JSON array": ("views.json", '[\n{"user": 1},\n{"user": 2}\n]', "is a JSON array"),
    "indented JSON": ("views.json", '{\n"user": 1\n}', "not JSON Lines"),
    "long ID": ("views.csv", f"user,item,time\n{'u' * 5000},a,20240105\n", "the limit is 4,096"),
    "long row": ("views.csv", CLEAN + f"u,{'a' * 4_100_000},20240105\n", "limit of 4,000,000 bytes"),
}


@pytest.mark.parametrize(("name", "content", "cause"), FAULTY.values(), ids=FAULTY)
def test_a_faulty_file_is_refused_with_its_cause(site, name, content, cause):
    site.write(name, content)
    assert cause in site.refusal()


def test_a_missing_file_is_named(site):
    site.configure(items={"path": "films.csv", "key": "id"})
    assert "[items] path: no file matches" in site.refusal()


def test_a_parquet_file_that_is_damaged_inside_is_refused(site):
    site.parquet(
        "views.parquet", "select md5(n::text) as user, n as item, 20240105 as time from range(5000) t(n)"
    )
    content = (site.folder / "views.parquet").read_bytes()
    site.write("views.parquet", content[:4] + b"\xff" * 2000 + content[2004:])
    assert "Cannot read [views] views*" in site.refusal()


def test_a_file_without_a_header_is_refused_without_quoting_its_first_user(site):
    site.write("views2.csv", "user77,a,2024-01-05\nuser78,b,2024-01-05\n")
    message = site.refusal()
    assert "Does it have a header?" in message
    assert "[views] columns" in message
    assert "user77" not in message


def test_reading_settings_name_columns_keep_quotes_and_add_marks(site):
    site.configure(views={"columns": ["user", "item", "time"], "quote": "", "null_values": ["guest"]})
    site.write("views.csv", 'u\t"a\t20240105\nguest\tb\t20240105\nu\t12"\t20240105\n')
    assert site.rows("select user_id, item_id from views") == [("u", '"a'), ("u", '12"')]


def titles(site, odd, delimiter="\t"):
    site.views("u,i0,20240105")
    site.configure(items={"path": "items.txt", "key": "id", "title": "title"})
    rows = [("id", "title", "note"), *((f"i{n}", *odd.get(n, ("A film", "x"))) for n in range(200))]
    site.write("items.txt", "".join(delimiter.join(row) + "\n" for row in rows))


STRAY_QUOTES = {
    "a pair": ({10: ('"Rolling', "x"), 20: ('Mix 12"', "x")}, "\t"),
    "in neighbours": ({10: ('"Rolling', "x"), 11: ('Mix 12"', "x")}, ","),
    "in a column without a role": ({10: ("a", '"x'), 13: ("b", 'x"')}, ","),
    "in two columns": ({10: ('"Rolling', "x"), 12: ("b", 'x"')}, "\t"),
    "at the end": ({198: ('"Rolling', "x")}, "\t"),
    "round a word": ({10: ('"Weird" Al', "x")}, "\t"),
}


@pytest.mark.parametrize(("odd", "delimiter"), STRAY_QUOTES.values(), ids=STRAY_QUOTES)
def test_stray_quotes_are_refused_until_they_are_plain_text(site, odd, delimiter):
    titles(site, odd, delimiter)
    message = site.refusal()
    assert f"items.txt line {min(odd) + 2} has a stray quote" in message
    assert '[items] quote = ""' in message
    site.configure(items={"quote": ""})
    read = dict(site.rows("select item_id, title from catalog"))
    assert (len(read), read[f"i{min(odd)}"]) == (200, odd[min(odd)][0])


def test_texts_of_many_lines_are_not_taken_for_rows(site):
    notes = ['"One\nRed, green, blue"', '"One\n\nTwo, three\nFour"', '"Cast\n1,000,000 sold"']
    titles(site, {n: ("a", note) for n, note in enumerate(notes)}, ",")
    assert site.rows("select count(*) from catalog") == [(200,)]


@pytest.mark.parametrize(
    ("header", "wide_from"),
    [("user,item,time", 0), ("user,item,time", 10), ("user,item,time", 195), (None, 0)],
)
def test_rows_of_another_width_are_refused_until_their_fields_are_named(site, header, wide_from):
    rows = [f"u{n},a,20240105{',tv' * (n >= wide_from)}" for n in range(200)]
    site.write("views.csv", "\n".join([*[header] * bool(header), *rows, ""]))
    message = site.refusal()
    assert "4 fields" in message
    assert "[views] columns" in message
    assert "max_bad_share" not in message
    site.configure(views={"columns": ["user", "item", "time", "screen"]})
    figures = site.read()["views"].figures
    assert (figures["rows_read"], figures["rows_used"]) == (200, 200)


def test_a_row_may_not_stop_short_of_a_column_with_a_role(site):
    site.configure(views={"columns": ["user", "item", "time", "screen", "rest"], "device": "screen"})
    site.write("views.csv", "u,a,20240105,\nu,b,20240105\nu,c,20240105,tv,x\n")
    assert site.rows("select item_id from views") == [("a",), ("c",)]
    assert site.read()["views"].notes == ["Set aside 1 row: malformed row (views.csv line 2)."]


def test_rows_above_the_header_are_counted(site):
    site.write("views.csv", "u,a,20240105\n" + CLEAN)
    assert site.read()["views"].notes == ["Set aside 1 row: above the header (views.csv line 1)."]


def dumps(site, **files):
    site.configure(items={"path": "items*", "key": "id", "snapshot": "day", "exclude_if": "banned"})
    for name, rows in files.items():
        site.write(
            f"{name}.jsonl",
            "".join(json.dumps({"id": "a", "day": "2024-01-01"} | row) + "\n" for row in rows),
        )


LATER = {"day": "2024-01-02"}
LOST_KEYS = {
    "from a dump": {"items1": [{"banned": True}], "items2": [LATER]},
    "from a dump in the same file": {"items2": [{"banned": True}, LATER | {"blocked": True}]},
    "renamed in a shard": {"items1": [{"banned": True}], "items2": [{"id": "b", "is_banned": True}]},
    "from a large shard": {"items1": [{"banned": False}] * 20, "items2": [{"id": "b"}] * 20},
}


@pytest.mark.parametrize("files", LOST_KEYS.values(), ids=LOST_KEYS)
def test_a_rule_whose_json_key_is_gone_stops_the_run(site, files):
    dumps(site, **files)
    assert "items2.jsonl has the key 'banned'" in site.refusal()


def test_json_may_leave_out_a_rule_where_it_is_null(site):
    dumps(
        site,
        items1=[{"banned": True}, {"id": "b"}, {"id": "c", "Banned": True}],
        items2=[{"id": f"x{n}", "note": "y"} for n in range(30)],
        items3=[LATER | {"id": f"x{n}", "banned": None} for n in range(30)],
    )
    site.configure(items={"max_shrink": 1})
    excluded = "select item_id from catalog where excluded_by is not null and not withdrawn"
    assert site.rows(excluded) == [("a",), ("c",)]
