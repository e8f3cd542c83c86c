"""`recsys check` and `recsys init`."""

import random
import tomllib
from datetime import date, timedelta
from fnmatch import fnmatch

import pytest
from click.testing import CliRunner

from recsys_dagster.cli.main import recsys
from recsys_dagster.onboarding.proposal.globs import glob_for
from recsys_dagster.project import load_project
from tests import services


def invoke(*arguments):
    return CliRunner().invoke(recsys, [str(argument) for argument in arguments], catch_exceptions=False)


def proposed(folder, *files):
    result = invoke("init", *(files or [folder]), "--to", folder / "proposed.toml")
    assert "recsys run --cutoff" in result.output, result.output
    return tomllib.loads((folder / "proposed.toml").read_text(encoding="utf-8"))


def test_check_counts_rows_and_writes_nothing(site):
    site.configure(
        items={"path": "items.csv", "key": "id", "min_age": "age", "exclude_if": "gone"},
        users={"path": "users.csv", "key": "id"},
    )
    site.views("7,a,2024-01-20", "7,a,soon")
    site.write("items.csv", "id,age,gone\na,0,\nb,18,yes\n")
    site.write("users.csv", "id\n007\n")
    before = set(site.folder.rglob("*"))
    output = invoke("check", "--project", site.file).output
    for line in (
        "2 rows read from 1 file: 1 used, 1 set aside.",
        "views.csv line 3",
        "Only in [users] key: '007'.",
        "Eligible items: 1. Not eligible: 1 gone.",
        "everyone gets only unrestricted items",
        "recsys run --cutoff 2024-01-13",
    ):
        assert line in output
    assert set(site.folder.rglob("*")) == before


def test_check_fails_as_a_run_would(site):
    result = invoke("check", "--project", site.file, "--cutoff", "2024-01-02")
    assert result.exit_code == 1
    assert "before the data" in result.output


def test_init_recognises_the_warehouse_tables(tmp_path):
    written = load_project(services.warehouse(tmp_path, model=tmp_path, language="ja"))
    assert "multilingual" in proposed(tmp_path)["embedding"]["model"]
    project = load_project(tmp_path / "proposed.toml")
    for name in ("views", "items", "users", "impressions"):
        roles = {"exclude": {"path", "card"}}
        assert getattr(project, name).model_dump(**roles) == getattr(written, name).model_dump(**roles)


def write_log(file, header, days_apart, encoding="utf-8"):
    draw = random.Random(1)
    rows = [
        f"b{draw.randrange(30)};{date(2023, 1, 1) + timedelta(days=visit * days_apart + user % days_apart)};r{user}"
        for user in range(60)
        for visit in range(20)
    ]
    file.write_text("\n".join(["Loans", header, *rows]), encoding=encoding)


def test_init_finds_roles_by_shared_values_and_the_encoding_and_pace(tmp_path):
    write_log(tmp_path / "loans.csv", "was;wann;wer", days_apart=10)
    books = "".join(f"b{number},海の物語 その{number},少年と犬が旅をするはなし。\n" for number in range(30))
    (tmp_path / "books.csv").write_bytes(f"nr,title,text\n{books}".encode("cp932"))
    keys = proposed(tmp_path)
    assert keys["views"] == {"path": "loans.csv", "user": "wer", "item": "was", "time": "wann"}
    assert keys["items"] == {
        "path": "books.csv",
        "encoding": "shift_jis",
        "key": "nr",
        "title": "title",
        "card": ["text"],
    }
    assert (keys["first_cutoff"], keys["horizon_days"]) == (date(2023, 1, 1), 14)


def test_init_gives_shards_a_glob_that_leaves_other_tables_out(tmp_path):
    for name in ("jan.csv", "feb.csv"):
        write_log(tmp_path / name, "movieId;Timestamp;userId", days_apart=1)
    (tmp_path / "movies.csv").write_text("movieId,title\nb1,The One\nb2,Two of Us\n")
    (tmp_path / "links.csv").write_text("movieId,imdbId\nb1,1\nb2,2\nb3,3\n")
    keys = proposed(tmp_path)
    assert (keys["views"]["path"], keys["items"]["path"], keys["horizon_days"]) == (
        "[fj]*.csv",
        "movies.csv",
        1,
    )


def test_init_without_a_log_proposes_the_profile_track(tmp_path):
    (tmp_path / "news.csv").write_text(
        "guid,headline,pubDate\n1,Rain in May,2024-05-01\n2,Sun is out,2024-05-02\n"
    )
    keys = proposed(tmp_path)
    assert (keys["labels"], keys["users"]) == ({"source": "llm"}, {"generate": 100})


def test_init_leaves_ambiguous_dates_to_the_user_and_never_overwrites(site):
    site.views("u,a,03/04/2024", "u,b,04/04/2024")
    result = invoke("init", site.folder, "--to", site.folder / "new.toml")
    assert result.exit_code == 1
    assert "time_format" in result.output
    before = site.file.read_bytes()
    assert invoke("init", site.folder, "--to", site.file).exit_code == 1
    assert site.file.read_bytes() == before


def test_init_says_when_nothing_fits(tmp_path):
    (tmp_path / "sums.csv").write_text("x,y\n1,2\n")
    result = invoke("init", tmp_path, "--to", tmp_path / "project.toml")
    assert "sums.csv has x, y" in result.output
    assert not (tmp_path / "project.toml").exists()


@pytest.mark.parametrize("name", ["exposures", "fiction", "news"])
def test_init_agrees_with_real_projects(shared_data, tmp_path, name):
    proposed(tmp_path, shared_data / name)
    ours, theirs = load_project(tmp_path / "proposed.toml"), load_project(shared_data / name / "project.toml")
    roles = dict.fromkeys(("views", "impressions"), ("user", "item", "time"))
    roles |= {"items": ("key", "title", "genre", "available_from"), "labels": True, "horizon_days": True}
    assert ours.model_dump(include=roles) == theirs.model_dump(include=roles)


@pytest.mark.parametrize("form", ["%d-%b-%y %H:%M", "%d/%m/%y", "%m/%d/%y %I:%M %p", "%y.%m.%d %H:%M:%S"])
def test_init_finds_the_format_of_two_digit_years(tmp_path, form):
    rows = [f"u{n % 7};b{n % 11};{date(2024, 3, 1) + timedelta(days=n % 10):{form}}" for n in range(70)]
    (tmp_path / "loans.csv").write_text("\n".join(["Card No;Book No;Borrowed On", *rows, "Total;;70"]))
    keys = proposed(tmp_path)
    assert (keys["views"]["time_format"], keys["first_cutoff"]) == (form, date(2024, 3, 1))


@pytest.mark.parametrize(
    ("column", "advice"), [("time", "set [views] time_format"), ("stars", "no column of times")]
)
def test_init_does_not_take_a_log_without_readable_times_for_no_log(tmp_path, column, advice):
    rows = [f"u{n % 3},b{n % 2},week {n}" for n in range(12)]
    (tmp_path / "log.csv").write_text("\n".join([f"user,item,{column}", *rows]))
    (tmp_path / "books.csv").write_text("id,title\nb0,The One\nb1,Two of Us\n")
    output = invoke("init", tmp_path, "--to", tmp_path / "project.toml").output
    assert advice in output
    assert "LLM" not in output


@pytest.mark.parametrize(
    ("files", "later"),
    [
        (["Loans Nov 2024.csv", "Loans Dec 2024.csv"], "Loans Jan 2025.csv"),
        (["loans_jun.csv", "loans_jul.csv"], "loans_aug.csv"),
        (["loans-2024-12-31.csv"], "loans-2025-01-01.csv"),
        (["2024 loans a.csv", "2024 loans b.csv"], "2025 loans a.csv"),
    ],
)
def test_the_glob_of_a_log_fits_later_files(tmp_path, files, later):
    glob = glob_for([tmp_path / name for name in files], [tmp_path / "books.csv"], tmp_path, grows=True)
    assert [name for name in [*files, later, "books.csv"] if fnmatch(name, glob)] == [*files, later]


def test_a_glob_leaves_out_a_table_whose_name_starts_alike(tmp_path):
    files = [tmp_path / "loans_1.csv", tmp_path / "loans_2.csv"]
    glob = glob_for(files, [tmp_path / "loansummary.csv"], tmp_path, grows=True)
    assert fnmatch("loans_3.csv", glob)
    assert not fnmatch("loansummary.csv", glob)


def test_init_reads_a_catalogue_as_a_librarian_would(tmp_path):
    write_log(tmp_path / "loans.csv", "book;date;borrower", days_apart=1)
    books = "".join(f"b{n},The Sea {n},Zoë Núñez,{'yes' if n == 3 else 'no'}\n" for n in range(30))
    (tmp_path / "books.csv").write_text(f"book,title,author,Withdrawn\n{books}", encoding="utf-8")
    keys = proposed(tmp_path)
    assert keys["items"]["exclude_if"] == ["Withdrawn"]
    assert "multilingual" not in keys["embedding"]["model"]


def test_init_reads_a_shop_s_orders(tmp_path):
    days = [date(2024, 9, 1) + timedelta(days=n % 60) for n in range(300)]
    rows = [
        f"{n // 2};{day.month}/{day.day}/{day.year};c{n % 23}@x.test;s{n % 17}" for n, day in enumerate(days)
    ]
    (tmp_path / "orders.csv").write_text("\n".join(["Order ID;Order date;Customer email;SKU", *rows]))
    products = "".join(f"s{n};Blue mug {n};{n},99\n" for n in range(17))
    (tmp_path / "products.csv").write_text(f"SKU;Product name;Price\n{products}")
    keys = proposed(tmp_path)
    assert (keys["views"]["user"], keys["first_cutoff"]) == ("Customer email", date(2024, 9, 1))
    assert "card" not in keys["items"]
