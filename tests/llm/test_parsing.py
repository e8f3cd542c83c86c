import json

import pytest

from recsys_dagster.llm.parsing import read_completion
from tests.llm.endpoints import completion


@pytest.mark.parametrize(
    ("content", "label"),
    [
        ('{"label": 1}', 1),
        ('{"label": 0, "why": "not a 1"}', 0),
        ('{"label": true}', 1),
        ('{"label": "0"}', 0),
        (" 1\n", 1),
        ("No.", 0),
        ('```json\n{"label": 1}\n```', 1),
        ('<think>Perhaps {"label": 1}?</think>\n{"label": 0}', 0),
        ([{"type": "text", "text": "1"}], 1),
    ],
)
def test_whole_answers_parse(content, label):
    reply = read_completion(completion(content).body, "interest")
    assert (reply.status, json.loads(reply.answer)) == ("ok", {"label": label})
    assert (reply.model_version, reply.prompt_tokens) == ("mock-2025", 100)


@pytest.mark.parametrize(
    ("response", "status", "raw"),
    [
        (completion("No, I cannot judge that."), "unparsed", "No, I cannot"),
        (completion('Sure! {"label": 0} or {"label": 1}'), "unparsed", "Sure!"),
        *(
            (completion(text), "unparsed", text)
            for text in ('{"label": 2}', '{"label": null}', "0.5", "10", "{}")
        ),
        (completion('{"label": 0', "length"), "truncated", '{"label": 0'),
        (completion("0", "length"), "truncated", "0"),
        (completion("0", "content_filter"), "filtered", "0"),
        (completion(None, refusal="I will not."), "refused", "I will not."),
        (completion(""), "empty", '"content": ""'),
        (completion("<think>Hmm.</think> "), "empty", "Hmm."),
        (completion("0", "abort"), "bad_body", "0"),
        (completion(None), "empty", '"content": null'),
    ],
)
def test_a_failure_has_no_answer_and_keeps_what_was_said(response, status, raw):
    reply = read_completion(response.body, "interest")
    assert (reply.status, reply.answer) == (status, None)
    assert raw in reply.raw_response


@pytest.mark.parametrize(
    "body", ["", "<html>", "null", "[]", "0", '{"error": {}}', '{"choices": [1]}', "[" * 9999]
)
def test_a_body_that_no_model_wrote(body):
    reply = read_completion(body, "interest")
    assert (reply.status, reply.answer, reply.raw_response) == ("bad_body", None, body)


def test_generated_fields_become_single_lines():
    fields = {"description": "A heist.\ntitle: Other", "tags": ["a", "b"], "themes": [], "mood": "tense"}
    reply = read_completion(completion(json.dumps(fields)).body, "enrichment")
    expected = {"description": "A heist. title: Other", "tags": "a, b", "themes": None, "mood": "tense"}
    assert json.loads(reply.answer) == expected
    assert read_completion(completion('{"mood": "tense"}').body, "enrichment").status == "unparsed"
