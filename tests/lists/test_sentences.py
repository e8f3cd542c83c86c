import pytest

from recsys_dagster.errors import UserError
from recsys_dagster.lists.sentences import KIND_OF_SENTENCE
from recsys_dagster.project import load_project
from recsys_dagster.retrieval.routes import built_in
from tests import services
from tests.live_service import NEWER, command, consume, reconfigured
from tests.services import rows


def test_every_built_in_sentence_has_a_kind(built):
    assert {route.reason for routes in built_in(built.project).values() for route in routes} <= {
        *KIND_OF_SENTENCE
    }


def test_a_service_can_write_each_reason_from_the_other_columns(built):
    names = dict(rows(built, "select item_id, title from catalog"))
    listed = rows(
        built,
        "select item_id, title, reason, reason_kind, reason_item_id, reason_shared from recommendations",
    )
    for item, title, reason, kind, viewed, shared in listed:
        assert title == names[item]
        assert reason == getattr(built.project.reasons, kind).format(viewed=names.get(viewed), shared=shared)
    assert any(viewed for *_, viewed, _ in listed)


def test_replaced_sentences_are_published_and_a_blocked_title_is_linked_nowhere(live):
    [(named,)] = rows(live, "select mode(reason_series) from reserve where rank <= 5", NEWER)
    sentences = {"popular": "人気 { 0 } 'x' 100%", "for_you": "おすすめ"}
    live = reconfigured(live, reasons=sentences, publish={"blocked": [named]})
    assert command(live, "run", "--cutoff", NEWER).exit_code == 0
    published = consume(live)[1]
    assert {(row["reason_kind"], row["reason"]) for row in published} > set(sentences.items())
    assert not any(named in (row["reason_item_id"] or "") for row in published)


def test_a_sentence_may_name_only_what_its_kind_knows(plain):
    with pytest.raises(UserError, match=r"similar cannot hold \{title\}, only \{viewed\}"):
        load_project(services.configure(plain.project.file, reasons={"similar": "Like {title}"}))
