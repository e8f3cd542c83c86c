"""No row vanishes unseen."""

from datetime import date

import pytest

from recsys_dagster.store.forgotten import mark_forgotten

GOOD = [f"u{number},a,2024-01-05 10:00:00" for number in range(100)]


def test_rows_add_up_by_reason_with_file_and_line(site):
    rows = ['u,"a",2024-01-05,', "", ",a,2024-01-05", "u,a", "u,a,soon", "u,a,2099-01-01", "u,a,0", ",,"]
    site.write(
        "views.csv", "A title\nuser,item,time\n" + "\n".join([*rows, "leaver,a,2024-01-05", *GOOD, ""])
    )
    site.write("views.jsonl", '\n{"user": "u", "item": "a", "time": "2024-01-04"}\n{"user": \n')
    mark_forgotten(site.workspace.store, "leaver")
    about = site.read()["views"]
    assert about.notes == [
        "Set aside 1 row: dated after now (views.csv line 8: '2099-01-01').",
        "Set aside 1 row: empty row (views.csv line 10).",
        "Set aside 1 row: empty user (views.csv line 5).",
        "Set aside 1 row: forgotten user.",
        "Set aside 2 rows: malformed row (views.csv line 6; views.jsonl line 3).",
        "Set aside 1 row: time before 1971 (views.csv line 9: '0').",
        "Set aside 1 row: unreadable time (views.csv line 7: shaped like 'aaaa'). "
        "If these are times, set [views] time_format.",
    ]
    assert [about.figures[f"rows_{name}"] for name in ("read", "used", "set_aside")] == [110, 102, 8]
    assert about.rows == 102
    assert about.problems["rows_readable"].startswith("5 of 110")
    assert (about.first_date, about.complete_through) == (date(2024, 1, 4), date(2024, 1, 5))


def test_lines_are_counted_past_quoted_line_breaks(site):
    site.write("views.csv", 'user,item,time,note\nu,a,20240105,"x\ny"\nshort\nu,a,soon,\n')
    notes = " ".join(site.read()["views"].notes)
    assert "malformed row (views.csv line 4)" in notes
    assert "unreadable time (views.csv line 5" in notes


def test_many_bad_rows_stop_the_run_unless_allowed(site):
    site.views(*GOOD, *["secret,,2024-01-05"] * 6)
    message = site.refusal()
    assert "6 of 106 rows are bad" in message
    assert "secret" not in message
    site.configure(views={"max_bad_share": 0.1})
    assert site.read()["views"].rows == 100


def test_an_unclosed_quote_cannot_swallow_rows_unseen(site):
    site.views(*GOOD, 'u,"a,2024-01-05', *GOOD)
    assert "views.csv line 102 has a stray quote" in site.refusal()
    site.configure(views={"quote": '"'})
    assert "101 of 201 rows are bad" in site.refusal()


def test_a_time_that_is_cut_short_is_not_a_view(site):
    site.write("views.csv", "\n".join(["user,item,time", *GOOD, "u,a,2024-01-06 10:1"]))
    assert site.read()["views"].figures["set aside: malformed row"] == 1


def test_few_viewed_ids_in_the_catalogue_show_both_sides(site):
    site.configure(items={"path": "items.csv", "key": "id"})
    site.views("u,7,20240105", "u,8,20240105", "u,100,20240105")
    site.write("items.csv", "id\n007\n008\n")
    assert "Only in [views] item: '100', '7', '8'. Only in [items] key: '007', '008'." in site.refusal()
    site.write("items.csv", "id\n007\n008\n100\n")
    assert "Only 1 of the 3 viewed items" in site.read()["catalog"].problems["matches_views"]


def test_events_are_summed_by_user_and_day(site):
    arms = [{"name": name, "share": 0.5, "system": name} for name in ("popularity", "ranker")]
    events = {"path": "events.csv", "user": "u", "time": "t", "watch_time": "minutes", "retained": "member"}
    experiment = {"name": "x", "start": "2024-01-05", "arms": arms, "events": events}
    site.configure(publish={"path": "out"}, experiment=experiment)
    site.write(
        "events.csv",
        "u,t,k,minutes,member\na,20240105,play,1.5,yes\na,20240105,stop,,\na,20240105,play,-1,\n",
    )
    figures = "select user_id, starts, purchases, watch_time, retained from events"
    assert site.rows(figures) == [("a", 0, 0, 1.5, 1)]
    assert site.read()["events"].figures["set aside: unreadable minutes"] == 1
    site.configure(
        experiment={"events": {"kind": "k", "starts": "play", "purchases": "buy", "retained": None}}
    )
    assert site.rows(figures) == [("a", 1, 0, 1.5, 0)]
    assert "no row has k = 'buy'" in site.read()["events"].notes[-1]


def test_a_shifted_column_puts_no_id_in_a_message(site):
    ids = ["carol@example.com", "4102444800", "31337", "123-45-6789", "01/02/2024 carol"]
    site.configure(views={"max_bad_share": 0.5}, items={"path": "items.csv", "key": "id"})
    site.configure(items={"offer": "offer", "offer_order": "svod", "min_age": "age"})
    site.configure(users={"path": "users.csv", "key": "id", "offers": "offers", "age": "age"})
    site.write("items.csv", "id,offer,age\na,svod,0\n")
    site.write("users.csv", "id,offers,age\nu1,carol,carol\nu2,SVOD,9\n")
    site.views(*GOOD, *(f"a,tv,{one}" for one in ids))
    said = site.refusal()
    site.views(*GOOD, "u,a,05/01/24 09:03", *(f"a,tv,{one}" for one in ids[:4]))
    said += " ".join(note for about in site.read().values() for note in about.notes)
    assert not [one for one in (*ids, "carol") if one in said]
    assert all(shown in said for shown in ("'05/01/24 09:03'", "shaped like 'aaaaa@aaaaaaa.aaa'", "'SVOD'"))


def test_advice_for_empty_ids_names_a_full_column_and_the_condition(site):
    rows = [f"{'u' if n % 7 == 0 else '(not set)'},p{n},a,20240105" for n in range(100)]
    site.write("views.csv", "\n".join(["user,user_pseudo_id,item,time", *rows]))
    message = site.refusal()
    assert 'set [views] user = "user_pseudo_id"' in message
    assert """where = '"user" is not null'""" in message
    assert "max_bad_share" not in message
    site.configure(views={"where": '"user" is not null'})
    assert site.read()["views"].rows == 15


@pytest.mark.parametrize("basket", ["['a', 'b']", "{'id': 'a'}"])
def test_a_typed_list_is_not_an_id(site, basket):
    site.parquet("views.parquet", f"select 'u' as user, {basket} as item, 20240105 as time from range(9)")
    message = site.refusal()
    assert "9 rows: a list in item" in message
    assert "max_bad_share" not in message


def test_a_printed_list_is_not_an_id(site):
    lists = ['["a"]', "[1]", "[]", "['a' 'b']", "[a, b]", '[{"id": 1}]', '{"id": 1}', "{a,b}", "('a',)"]
    ids = ["(500) Days", "[2024] Live [HD]", "[REC]", "{0A1B-2C3D}"]
    site.configure(views={"quote": "", "max_bad_share": 1})
    site.write("views.csv", "user\titem\ttime\n" + "".join(f"u\t{one}\t20240105\n" for one in lists + ids))
    assert site.rows("select item_id from views") == [(one,) for one in ids]
    assert site.read()["views"].figures["set aside: a list in item"] == len(lists)
