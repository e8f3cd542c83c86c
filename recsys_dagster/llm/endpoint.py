"""The judge that asks an OpenAI-compatible endpoint."""

import json
import os
import random
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from recsys_dagster.errors import UserError
from recsys_dagster.llm.judge import Keep, Outcome, Reply, Request
from recsys_dagster.llm.pacing import Pacer, retry_after
from recsys_dagster.llm.parsing import FORMATS, read_completion
from recsys_dagster.llm.rubric import Job, Rubric
from recsys_dagster.progress import track
from recsys_dagster.project import Project
from recsys_dagster.store.table import digest

FIRST_BACKOFF_SECONDS = 0.5
LONGEST_TEXT = 4000  # characters of a profile or card; this bounds the cost of a request
LONGEST_RAW_RESPONSE = 20_000
NO_QUOTA = "The endpoint says that the quota is exhausted. Check the account's plan and billing."
FATAL_CODES = {
    401: "The endpoint rejected the key (HTTP 401). Check OPENAI_API_KEY.",
    402: NO_QUOTA,
    403: "The endpoint refused access (HTTP 403). Check that OPENAI_API_KEY may use [llm] model.",
    404: "The endpoint has no such address or model (HTTP 404). Check [llm] base_url and model.",
}
QUOTA_WORDS = re.compile("insufficient_quota|billing_hard_limit|exceeded your current quota")
FILTER_WORDS = re.compile("content_filter|content_policy|moderation")
# The parameters that a request can do without, and how a server that rejects one speaks of it.
OPTION_WORDS = {
    "temperature": re.compile("temperature", re.I),
    "response_format": re.compile("response.format|json.schema|structured.output|grammar", re.I),
    "max_completion_tokens": re.compile("max_(completion_)?tokens", re.I),
}


class EndpointJudge:
    revision: str | None = None

    def __init__(self, project: Project, job: Job, rubric: Rubric) -> None:
        self.model, self.rubric = str(project.llm.model), rubric.rubric
        self.prompt_version = f"{job}-{rubric.version}+{digest(rubric.instructions)[:8]}"
        self._settings, self._job, self._instructions = project.llm, job, rubric.instructions
        self._key = os.environ.get("OPENAI_API_KEY", "").strip()
        self._options: dict[str, Any] = {
            "temperature": 0,
            "response_format": FORMATS[job].response_format,
            "max_completion_tokens": project.llm.max_reply_tokens,
        }
        self._has_replied = False

    def answer(self, requests: Sequence[Request], keep: Keep) -> Outcome:
        import openai

        if not re.fullmatch("[!-~]*", self._key):
            raise UserError("OPENAI_API_KEY holds a space or a character that is not ASCII.")
        self._pacer = Pacer(self._settings)
        self._client = openai.OpenAI(
            base_url=self._settings.base_url,
            api_key=self._key or "none",  # a server of one's own often needs none
            timeout=self._settings.timeout_seconds,
            max_retries=0,  # the client's own retries would be uncounted, and would repeat a spent quota
        )

        def ask(request: Request) -> None:
            if reply := self._ask(request):
                keep([(request, reply)])
                self._pacer.count(failed=reply.status != "ok")

        with self._client, ThreadPoolExecutor(self._settings.concurrency) as workers:
            try:
                ask(requests[0])  # alone, so that a wrong key or a rejected parameter costs one request
                list(track(workers.map(ask, requests[1:]), f"asking {self.model}", len(requests) - 1))
            except BaseException:
                self._pacer.stop("Interrupted.")  # requests in flight still end and are kept
                raise
        return self._pacer.outcome

    def _ask(self, request: Request) -> Reply | None:
        """Return the last reply to a request, or None if it was never sent."""
        options, reply = dict(self._options), None
        sent, retries_left, delay = 0, self._settings.retries, 0.0
        while self._pacer.may_send(delay):
            reply, code = self._send(request, options)
            reply = replace(reply, retries=sent, temperature=options.get("temperature"))
            sent += 1
            if reply.status not in ("http_error", "timeout", "connection_error", "bad_body"):
                self._options = {name: value for name, value in self._options.items() if name in options}
                self._has_replied = True
                break
            if code and QUOTA_WORDS.search(reply.raw_response):
                self._pacer.stop(NO_QUOTA, fatal=True)
            elif code in FATAL_CODES:
                self._pacer.stop(FATAL_CODES[code], fatal=True)
            elif code in (400, 422) and (rejected := self._rejected(options, reply.raw_response)):
                options = {name: value for name, value in options.items() if name not in rejected}
            elif retries_left and (code is None or code in (408, 409, 429) or code >= 500):
                delay = FIRST_BACKOFF_SECONDS * 2 ** (self._settings.retries - retries_left)
                delay, retries_left = delay * random.uniform(0.75, 1), retries_left - 1
            else:
                break
        return reply

    def _rejected(self, options: dict[str, Any], complaint: str) -> list[str]:
        """Return the options to try without: those that the server names, or at first all of them."""
        named = [name for name in options if OPTION_WORDS[name].search(complaint)]
        return named or ([] if self._has_replied else list(options))

    def _send(self, request: Request, options: dict[str, Any]) -> tuple[Reply, int | None]:
        """Send one request. Return the reply, with the HTTP status if that was an error."""
        import openai

        code = None
        try:
            response = self._client.chat.completions.with_raw_response.create(
                model=self.model, messages=messages(self._instructions, request), **options
            )
            reply = read_completion(self._without_key(response.text), self._job)
        except openai.APITimeoutError:
            reply = Reply("timeout", f"No reply within {self._settings.timeout_seconds:g} seconds.")
        except openai.APIConnectionError as error:
            reply = Reply("connection_error", self._without_key(repr(error.__cause__)))
        except openai.APIStatusError as error:
            code, body = error.status_code, self._without_key(error.response.text)
            filtered = code in (400, 403) and FILTER_WORDS.search(body)
            reply = Reply("filtered" if filtered else "http_error", f"HTTP {code}: {body}")
            if wait := retry_after(error.response.headers):
                self._pacer.pause(wait)
        raw = reply.raw_response[:LONGEST_RAW_RESPONSE]
        return replace(reply, raw_response=raw, max_reply_tokens=self._settings.max_reply_tokens), code

    def _without_key(self, text: str) -> str:
        """Servers quote a key that they reject. A placeholder such as `x` is no secret."""
        if len(self._key) < 8:
            return text
        return text.replace(self._key, "[key]").replace(self._key.replace("/", r"\/"), "[key]")


def messages(instructions: str, request: Request) -> list[Any]:
    """The texts travel as JSON strings in a message of their own, so none can pass for the instructions."""
    texts = {"profile": request.profile, "item": request.item}
    data = {name: text[:LONGEST_TEXT] for name, text in texts.items() if text is not None}
    return [
        {"role": "system", "content": instructions},
        {"role": "user", "content": json.dumps(data, ensure_ascii=False)},
    ]
