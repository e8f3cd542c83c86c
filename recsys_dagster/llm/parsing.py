"""Read an endpoint's reply. Only a whole, unambiguous answer counts: a failure is never a 0."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError

from recsys_dagster.llm.judge import Reply
from recsys_dagster.llm.rubric import Job

LABELS = {"1": 1, "yes": 1, "true": 1, "0": 0, "no": 0, "false": 0}
# Models wrap an answer in their reasoning or a code fence, however they are asked.
WRAPPED = re.compile(r"\s*(?:<think>.*?</think>\s*)?(?:```(?:json)?(?P<fenced>.*)```\s*|(?P<bare>.*))", re.S)
FAILED_FINISHES = {
    **dict.fromkeys(("length", "model_length"), "truncated"),
    "content_filter": "filtered",
    **dict.fromkeys(("error", "abort", "insufficient_system_resource"), "bad_body"),  # the server gave up
}


def parse_label(text: str) -> dict[str, Any] | None:
    """Return the label in `{"label": 1}`, or in a lone 1, 0, yes, no, true or false.

    >>> parse_label('{"label": 0}'), parse_label("Yes."), parse_label("No, I cannot say.")
    ({'label': 0}, {'label': 1}, None)
    """
    value: Any = text.removesuffix(".")
    with suppress(ValueError, RecursionError):
        value = json.loads(text)
    if isinstance(value, dict):
        value = value.get("label")
    label = LABELS.get(str(value).lower())
    return None if label is None else {"label": label}


class Enrichment(BaseModel):
    description: str
    tags: list[str] | str
    themes: list[str] | str
    mood: str


def parse_enrichment(text: str) -> dict[str, Any] | None:
    """Return the four fields as single lines of bounded length, or None if there is nothing in them."""
    try:
        fields = Enrichment.model_validate_json(text).model_dump()
    except ValidationError:
        return None
    joined = {name: value if isinstance(value, str) else ", ".join(value) for name, value in fields.items()}
    lines = {name: " ".join(value.split())[:500] or None for name, value in joined.items()}
    return lines if any(lines.values()) else None


class Format(NamedTuple):
    properties: dict[str, Any]
    parse: Callable[[str], dict[str, Any] | None]

    @property
    def response_format(self) -> dict[str, Any]:
        shape = {
            "properties": self.properties,
            "required": list(self.properties),
            "additionalProperties": False,
        }
        schema = {"name": "answer", "strict": True, "schema": {"type": "object", **shape}}
        return {"type": "json_schema", "json_schema": schema}


_TEXT = {"type": "string"}
_TEXTS = {"type": "array", "items": _TEXT}
_LABEL = Format({"label": {"type": "integer", "enum": [0, 1]}}, parse_label)
FORMATS: dict[Job, Format] = {
    "interest": _LABEL,
    "relevance": _LABEL,
    "enrichment": Format(
        {"description": _TEXT, "tags": _TEXTS, "themes": _TEXTS, "mood": _TEXT}, parse_enrichment
    ),
}


def read_completion(body: str, job: Job) -> Reply:
    """Return what the body of a successful HTTP response says."""
    try:
        completion = json.loads(body)
        choice = (completion["choices"] or [{}])[0]
        message = choice.get("message") or {}
        text, refusal = _text(message.get("content")), _text(message.get("refusal"))
        failure = FAILED_FINISHES.get(choice.get("finish_reason")) or ("refused" if refusal else None)
    except ValueError, LookupError, TypeError, AttributeError, RecursionError:
        return Reply("bad_body", body)  # a proxy's page or a cut connection: no model wrote it

    parts = WRAPPED.fullmatch(text)
    assert parts is not None
    said = (parts["fenced"] or parts["bare"] or "").strip()
    answer = None if failure else FORMATS[job].parse(said)
    usage = completion["usage"] if isinstance(completion.get("usage"), dict) else {}
    return Reply(
        status=failure or ("ok" if answer else "unparsed" if said else "empty"),
        raw_response=refusal or (text if text.strip() else body),
        answer=json.dumps(answer) if answer else None,
        model_version=" ".join(
            str(completion[key]) for key in ("model", "system_fingerprint") if completion.get(key)
        )
        or None,
        prompt_tokens=_count(usage.get("prompt_tokens")),
        completion_tokens=_count(usage.get("completion_tokens")),
    )


def _text(content: Any) -> str:
    """Some servers give a message as a list of parts."""
    parts = content if isinstance(content, list) else [{"text": content or ""}]
    return "".join(part.get("text", "") for part in parts)


def _count(tokens: object) -> int:
    return tokens if type(tokens) is int and 0 <= tokens < 2**31 else 0
