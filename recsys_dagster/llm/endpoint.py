"""The judge that asks an OpenAI-compatible endpoint."""

import json
import os
import random
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from recsys_dagster.digests import digest
from recsys_dagster.errors import UserError
from recsys_dagster.llm.judge import Asking, Keep, Reply, Request
from recsys_dagster.llm.options import Options, next_options, rejects_limit, with_limit_renamed
from recsys_dagster.llm.pacing import Pacer, retry_after
from recsys_dagster.llm.parsing import FORMATS, read_completion
from recsys_dagster.llm.rubric import Job, Rubric
from recsys_dagster.progress import track
from recsys_dagster.project import Project

FIRST_BACKOFF_SECONDS = 0.5
LONGEST_TEXT = 4000  # characters of a profile or card; this bounds the cost of a request
LONGEST_RAW_RESPONSE = 20_000
NO_QUOTA = "The endpoint says that the quota is exhausted. Check the account's plan and billing."
WRONG_KEY = "The endpoint rejected the key. Check OPENAI_API_KEY."
NO_LIMIT = "The endpoint rejects the limit on a reply's tokens. Try a lower [llm] max_reply_tokens."
FATAL_CODES = {
    401: WRONG_KEY,
    402: NO_QUOTA,
    403: "The endpoint refused access (HTTP 403). Check that OPENAI_API_KEY may use [llm] model.",
    404: "The endpoint has no such address or model (HTTP 404). Check [llm] base_url and model.",
}
# Gemini says "exceeded your current quota" of every limit. Only a day's, or one of 0, cannot be waited out.
QUOTA_WORDS = re.compile(
    r"insufficient_quota|billing_hard_limit|credit balance is too low|PerDay|_per_day|\blimit: 0\b"
)
KEY_WORDS = re.compile("API_KEY_INVALID|API key not valid|pass a valid API key|Incorrect API key")  # with 400
FILTER_WORDS = re.compile("content_filter|content_policy|moderation")
# These are asked again. `sql/llm/answers.sql` has the same list, for the next run.
NO_REPLY = ("http_error", "timeout", "connection_error", "bad_body", "empty")


class EndpointJudge:
    revision: str | None = None

    def __init__(self, project: Project, job: Job, rubric: Rubric) -> None:
        self.model, self.rubric = str(project.llm.model), rubric.rubric
        self.prompt_version = f"{job}-{rubric.version}+{digest(rubric.instructions)[:8]}"
        self._settings, self._job, self._instructions = project.llm, job, rubric.instructions
        self._key = os.environ.get("OPENAI_API_KEY", "").strip()
        self._options: Options = {
            "temperature": 0,
            "response_format": FORMATS[job].response_format,
            "max_completion_tokens": project.llm.max_reply_tokens,
        }
        self._replies = 0

    def answer(self, requests: Sequence[Request], keep: Keep) -> Asking:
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
        options = self._options
        attempts: list[Reply] = []
        rejected: list[Options] = []
        retries_left, delay, replies_before = self._settings.retries, 0.0, self._replies
        while self._pacer.may_send(delay):
            reply, code = self._send(request, options)
            attempts.append(reply)
            if reply.status not in NO_REPLY:
                if code is None:
                    self._accepted(options, reply.completion_tokens)
                break
            complaint = reply.raw_response
            if code and (reason := _hopeless(code, complaint)):
                self._pacer.stop(reason, fatal=True)
            elif code in (400, 422):
                rejected.append(options)
                if not (other := next_options(rejected, complaint, proven=replies_before > 0)):
                    if rejects_limit(complaint) and not self._replies:
                        self._pacer.stop(NO_LIMIT, fatal=True)
                    break
                options = other
            elif retries_left and code == 429 and self._replies > replies_before:
                replies_before = self._replies  # others got through, so this one only waits for its turn
                delay = FIRST_BACKOFF_SECONDS
            elif retries_left and (code is None or code in (408, 409, 429) or code >= 500):
                delay = FIRST_BACKOFF_SECONDS * 2 ** (self._settings.retries - retries_left)
                delay, retries_left = delay * random.uniform(0.75, 1), retries_left - 1
            else:
                break
        return _last_of(attempts) if attempts else None

    def _accepted(self, options: Options, completion_tokens: int) -> None:
        """Keep the first options that get a reply. What one request needs after that is its own affair."""
        if not self._replies:
            self._options = options
        self._replies += 1
        if completion_tokens > options.get("max_completion_tokens", completion_tokens):
            self._options = with_limit_renamed(options)  # some servers ignore a name that they do not know

    def _send(self, request: Request, options: Options) -> tuple[Reply, int | None]:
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
            if wait := retry_after(error.response.headers, body if code == 429 else ""):
                self._pacer.pause(wait)
        raw = reply.raw_response[:LONGEST_RAW_RESPONSE]
        limit, temperature = self._settings.max_reply_tokens, options.get("temperature")
        return replace(reply, raw_response=raw, max_reply_tokens=limit, temperature=temperature), code

    def _without_key(self, text: str) -> str:
        """Servers quote a key that they reject. A placeholder such as `x` is no secret."""
        if len(self._key) < 8:
            return text
        return text.replace(self._key, "[key]").replace(self._key.replace("/", r"\/"), "[key]")


def _hopeless(code: int, complaint: str) -> str | None:
    """Return why no later request would fare better, if that is so."""
    if QUOTA_WORDS.search(complaint):
        return NO_QUOTA
    return WRONG_KEY if code == 400 and KEY_WORDS.search(complaint) else FATAL_CODES.get(code)


def _last_of(attempts: Sequence[Reply]) -> Reply:
    """Return the last reply with the cost of all: an empty one is paid for too."""
    return replace(
        attempts[-1],
        retries=len(attempts) - 1,
        prompt_tokens=sum(reply.prompt_tokens for reply in attempts),
        completion_tokens=sum(reply.completion_tokens for reply in attempts),
    )


def messages(instructions: str, request: Request) -> list[Any]:
    """The texts travel as JSON strings in a message of their own, so none can pass for the instructions."""
    texts = {"profile": request.profile, "item": request.item}
    data = {name: text[:LONGEST_TEXT] for name, text in texts.items() if text is not None}
    return [
        {"role": "system", "content": instructions},
        {"role": "user", "content": json.dumps(data, ensure_ascii=False)},
    ]
