"""Labels through real Dagster runs: what is kept, what is asked again, and what stops a run."""

import subprocess
import sys
import threading
from collections import Counter
from datetime import timedelta

import pytest
from click.testing import CliRunner

from recsys_dagster.cli.main import recsys
from recsys_dagster.errors import UserError
from recsys_dagster.llm import replies
from recsys_dagster.onboarding.simulation.news import NEWS_CUTOFF
from recsys_dagster.workspace import open_workspace
from tests import services
from tests.llm.endpoints import KEY, Response, completion, error, sensible


def label(file, cutoff=NEWS_CUTOFF):
    return services.build(file, cutoff, up_to=["llm_labels"])


def rows(file, sql):
    return services.rows(open_workspace(file), sql, NEWS_CUTOFF)


def test_every_row_has_its_provenance_and_nothing_is_asked_twice(news, endpoint):
    workspace = label(news)
    asked = endpoint.take()
    provenance = "profile_version, item_version, prompt_version, rubric, model, model_version, temperature, "
    provenance += "asked_at, raw_response, parsed, retries, label"
    whole = rows(
        news, f"select count(*) from (select {provenance} from llm_labels) where columns(*) is not null"
    )
    assert whole == rows(news, "select count(*) from llm_labels") == [(len(set(asked)),)] == [(len(asked),)]

    file = workspace.store.path("llm_labels", NEWS_CUTOFF)
    written = file.stat().st_mtime_ns
    label(news)
    assert (endpoint.take(), file.stat().st_mtime_ns) == ([], written)
    label(news, NEWS_CUTOFF - timedelta(days=5))
    earlier = endpoint.take()
    assert 0 < len(earlier) < len(asked) and not set(earlier) & set(asked)


def test_failures_are_null_and_only_those_without_a_reply_are_asked_again(news, endpoint):
    replied = [
        completion("Perhaps.\ud83d"),
        completion(""),
        completion("0", "length"),
        completion(None, refusal="No"),
    ]
    endpoint.script(*replied, error(400, kind="content_filter"), error(500), Response("<html>"))
    services.configure(news, llm={"retries": 0, "concurrency": 1})
    services.build(news, NEWS_CUTOFF, up_to=["training_set"])
    first = endpoint.take()
    failed = rows(
        news, "select status from llm_labels where label is null and raw_response != '' order by asked_at"
    )
    assert [status for (status,) in failed] == [
        *("unparsed", "empty", "truncated", "refused", "filtered", "http_error", "bad_body")
    ]
    assert rows(news, "from training_set join llm_labels using (user_id, item_id) where not parsed") == []

    services.build(news, NEWS_CUTOFF, up_to=["training_set"])
    assert endpoint.take() == [first[1], *first[5:7]]
    usable = "select count(*) from llm_labels where parsed and retrieved and split = 'train'"
    assert rows(news, "select count(*) from training_set") == rows(news, usable)
    label(services.configure(news, llm={"max_reply_tokens": 4096}))
    assert endpoint.take() == [first[2]]


def test_too_many_failures_stop_the_run_and_leave_the_labels_readable(news, endpoint):
    endpoint.respond = lambda request: completion("As an AI, I would say no.")
    with pytest.raises(UserError, match=r"stopped early.*not_asked.*unparsed"):
        services.build(services.configure(news, llm={"concurrency": 2}), NEWS_CUTOFF)
    statuses = dict(rows(news, "select status, count(*) from llm_labels where label is null group by all"))
    assert statuses["unparsed"] == len(endpoint.take()) < 20 < statuses["not_asked"]
    assert not open_workspace(news).store.path("training_set", NEWS_CUTOFF).exists()

    endpoint.respond = sensible
    label(news)
    assert len(endpoint.take()) == statuses["not_asked"]


def test_a_wrong_key_fails_the_run_and_is_written_nowhere(news, endpoint, capfd):
    endpoint.respond = lambda request: error(401, f"Incorrect API key provided: {KEY}")
    result = CliRunner().invoke(recsys, ["run", "--project", str(news), "--cutoff", str(NEWS_CUTOFF)])
    assert result.exit_code != 0 and "OPENAI_API_KEY" in result.output
    assert len(endpoint.received) == 1
    assert KEY not in result.output + "".join(capfd.readouterr())
    files = [file for file in news.parent.rglob("*") if file.is_file()]
    assert any("dagster" in file.parts for file in files)  # the UI shows only what lies there
    assert not [file for file in files if KEY.encode() in file.read_bytes()]
    recorded = rows(news, f"select raw_response from '{news.parent}/.recsys/records/llm_replies/*.parquet'")
    assert "provided: [key]" in recorded[0][0]  # compression could hide it from the search above


def test_a_killed_run_repeats_only_what_was_in_flight(news, endpoint):
    services.configure(news, llm={"concurrency": 4})
    stuck, killed, free = threading.Semaphore(0), threading.Event(), iter(range(40))

    def respond(request):
        if next(free, None) is None:
            stuck.release()
            killed.wait(120)
        return sensible(request)

    endpoint.respond = respond
    command = "from recsys_dagster.cli.main import recsys; recsys()"
    with subprocess.Popen(
        [sys.executable, "-c", command, "run", "--project", news, "--cutoff", str(NEWS_CUTOFF)]
    ) as run:
        in_flight = sum(stuck.acquire(timeout=120) for _ in range(4))
        run.kill()
    killed.set()
    with (open_workspace(news).store.records / replies.KIND / "journal.jsonl").open("a") as journal:
        journal.write('{"request_id": "cut sho')

    label(news)
    times = Counter(endpoint.take())
    assert in_flight == sum(count - 1 for count in times.values()) == 4
    assert rows(news, "select count(label) from llm_labels") == [(len(times),)]


def test_a_new_rubric_or_model_adds_labels_beside_the_old(news, endpoint):
    label(news)
    count, before = len(endpoint.take()), rows(news, "from llm_labels")
    (news.parent / "rubrics").mkdir()
    (news.parent / "rubrics/interest.toml").write_text('version = 2\nrubric = "Only sport is interesting."')
    label(services.configure(news, llm={"rubrics": "rubrics"}))
    assert "Only sport is interesting." in endpoint.received[0].body["messages"][0]["content"]
    assert len(endpoint.take()) == count
    assert rows(news, "select distinct prompt_version[:10] from llm_labels") == [("interest-2",)]
    assert rows(news, "select prompt_version[:10], count(label) from earlier_labels group by 1") == [
        ("interest-1", count)
    ]

    label(services.configure(news, llm={"rubrics": None, "model": "other"}))
    assert len(endpoint.take()) == count
    label(services.configure(news, llm={"model": "mock"}))
    assert (endpoint.take(), rows(news, "from llm_labels")) == ([], before)


def test_a_changed_text_is_asked_again(news, endpoint):
    label(news)
    endpoint.take()
    articles = news.parent / "articles.csv"
    articles.write_text(articles.read_text().replace("In pictures:", "Gallery:"))
    label(news)
    changed = rows(
        news, "select count(*) from llm_labels join item_cards using (item_id) where title like 'Gallery%'"
    )
    assert sum("Gallery:" in texts for texts in endpoint.take()) == changed[0][0] > 0
    assert rows(news, "select count(*) from earlier_labels")[0][0] > 0
