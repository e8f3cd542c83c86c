"""Which columns `recsys init` takes for the user, the item and the time, and how it reads the files."""

import json

import pytest

from tests.onboarding.conftest import ITEMS, VIEWS, instant, item, title, user


def unix(n):
    return int(instant(n).timestamp())


def sometimes(column):
    return lambda n: column(n) if n % 7 == 0 else ""


def order(n):
    return f"#{1000 + n // 3}"


# The columns in the export's order, with a mark on those to be taken.
# fmt: off
EXPORTS = {
    "Shopify": {"Name": order, "*Email": lambda n: f"{user(n)}@x.test", "Paid at": sometimes(instant),
                "Lineitem name": title, "*Lineitem sku": item, "*Created at": instant},
    "WooCommerce": {"order_item_id": str, "order_id": order, "*customer_id": user, "*product_id": item,
                    "*date_created": instant},
    "Tautulli": {"player": ["TV", "Web"], "*user_id": user, "parent_rating_key": ["1", "2"], "*rating_key": item,
                 "full_title": title, "stopped": unix, "*started": unix},
    "Jellyfin": {"ClientName": ["Web"], "*UserId": user, "ItemName": title, "*ItemId": item, "*DateCreated": instant},
    "Last.fm": {"*user": user, "artist": ["Ann Lee"], "album": ["One", "Two"], "track_mbid": sometimes(item),
                "*track": title, "*uts": unix},
    "GA4": {"event_date": lambda n: f"{instant(n):%Y%m%d}", "user_first_touch_timestamp": unix, "ga_session_id": unix,
            "user_id": sometimes(user), "*user_pseudo_id": user, "*item_id": item, "*event_timestamp": unix},
    "Segment": {"received_at": instant, "user_id": lambda n: user(n) if n % 7 == 0 else "(not set)",
                "*anonymous_id": user, "*product_id": item, "*timestamp": instant},
    "Snowplow": {"etl_tstamp": instant, "collector_tstamp": instant, "*domain_userid": user, "*page_urlpath": item,
                 "*derived_tstamp": instant},
    "RecBole": {"*user_id:token": user, "*item_id:token": item, "rating:float": [3, 5], "*timestamp:float": unix},
}
# fmt: on


@pytest.mark.parametrize("name", EXPORTS)
def test_the_usual_exports(export, name):
    export.write("log.csv", VIEWS, {column.lstrip("*"): one for column, one in EXPORTS[name].items()})
    views = export.propose()["views"]
    assert [f"*{views[key]}" for key in ("user", "item", "time")] == [c for c in EXPORTS[name] if c[0] == "*"]
    assert "where" not in views


def test_guests_returns_trailers_tests_and_other_events_are_left_out(export):
    def marked(place, mark, usual):
        return lambda n: mark if n % 20 == place else usual(n)

    export.views(
        user_id=lambda n: {0: "", 1: "guest", 2: "-"}.get(n % 20, user(n)),
        Quantity=marked(3, -1, lambda n: 2),
        is_test=marked(4, "Y", lambda n: ""),
        event=marked(5, "impression", lambda n: "video_play"),
        **{"Supplemental Video Type": marked(6, "TRAILER", lambda n: "")},
    )
    assert export.propose()["views"]["null_values"] == ["-"]
    assert f"{VIEWS * 13 // 20} views of" in export.check()


@pytest.mark.parametrize(
    ("columns", "cause", "flag"),
    [
        ({"order_id": order, "sku": item, "date": instant}, "is the user", "views.user=COLUMN"),
        ({"user": user, "branch": item, "date": instant}, "is the item", "views.item=COLUMN"),
        ({"user": user, "item_id": lambda n: json.dumps([item(n)]), "date": instant}, "Lists", "views.item="),
        ({"user": user, "item": item, "date": instant, "event": ["play", "zap"]}, "'zap'", "views.where="),
    ],
)
def test_it_asks_rather_than_invent(export, columns, cause, flag):
    export.write("log.csv", VIEWS, columns)
    question, commands = export.question()
    assert cause in question
    assert flag in commands[0]


def test_the_command_in_a_question_answers_it(export):
    export.write("log.csv", VIEWS, {"a": item, "b": user, "c": instant})
    (command,) = export.question()[1]
    assert (
        export.run(command.replace("user=COLUMN", "user=b").replace("item=COLUMN", "item=a")).exit_code == 0
    )
    assert export.keys["views"] == {"path": "log.csv", "user": "b", "item": ["a"], "time": "c"}


@pytest.mark.parametrize(
    ("setting", "advice"),
    [
        ("views.itemm=a", "'views.item'"),
        ("views.user=usr_id", "'user_id'"),
        ("horizon_days=soon", "cannot be"),
    ],
)
def test_a_wrong_answer_is_refused(export, setting, advice):
    export.views()
    assert advice in export.init("--set", setting).output
    assert not export.file.exists()


def test_a_file_without_a_header_keeps_its_first_row(export):
    export.write("log.csv", VIEWS, {"a": user, "b": item, "c": unix}, header=False)
    question, commands = export.question()
    assert "has no header" in question
    assert export.run(commands[0].replace("NAME1,NAME2,NAME3", "user,item,time")).exit_code == 0
    assert f"{VIEWS} views of" in export.check()


def test_rows_wider_than_their_header_are_asked_about(export):
    export.views(device=["tv"])
    file = export.folder / "views.csv"
    file.write_text(file.read_text().replace(",device", ""))
    assert "views.columns=user_id,item_id,timestamp,NAME4" in export.question()[1][0]


def test_later_files_with_a_further_column_are_the_same_log(export):
    columns = {"user": user, "item": item, "time": instant}
    export.write("plays_1.csv", VIEWS, columns)
    export.write("plays_2.csv", VIEWS, columns | {"speed": [1]})
    assert export.propose()["views"]["path"] == "plays*.csv"


@pytest.mark.parametrize(("tenth", "quote"), [('"Rolling Home', ""), ('"Rolling\nHome"', None)])
def test_quotes_are_plain_text_only_where_they_enclose_nothing(export, tenth, quote):
    rows = [f"{item(n)}\t{tenth if n == 10 else title(n)}" for n in range(ITEMS)]
    (export.folder / "items.tsv").write_text("\n".join(["item_id\ttitle", *rows]))
    assert export.propose()["items"].get("quote") == quote


def test_a_title_is_not_taken_for_a_mark(export):
    export.items(title=lambda n: title(n) if n else "Unknown", genres=["Drama", "?", "Unknown"])
    assert export.propose()["items"]["null_values"] == ["?"]


def test_a_log_in_a_file_that_is_not_read_does_not_pass_for_no_log(export):
    export.items()
    (export.folder / "plays.xlsx").write_bytes(b"PK")
    assert "plays.xlsx" in export.question()[0]
