"""Get an answer for each pair of texts: from the records if there is one, and else from the judge."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Literal

from recsys_dagster.llm import replies
from recsys_dagster.llm.judge import Judge, Outcome, Reply, Request, judge_for
from recsys_dagster.llm.rubric import Job
from recsys_dagster.packaged import query
from recsys_dagster.store import Build, Check

_UNFIT = "The model does not answer as asked: try another [llm] model or rubric."
ADVICE = {
    **dict.fromkeys(("unparsed", "refused"), _UNFIT),
    "empty": "The endpoint sent replies with no text. Another run asks for those again.",
    "truncated": "Raise [llm] max_reply_tokens.",
    "unreadable": "The local model reads only English: name an endpoint in [llm] base_url.",
    "timeout": "Raise [llm] timeout_seconds, or lower concurrency.",
    **dict.fromkeys(
        ("connection_error", "bad_body"), "Check that [llm] base_url is right and its server is up."
    ),
    "not_asked": "Another run asks only for what has no reply.",
}


def judge_version(build: Build, job: Job) -> list[str | None]:
    """Return what, besides the texts, decides a reply."""
    return _version(judge_for(build.project, job))


def _version(judge: Judge) -> list[str | None]:
    return [judge.prompt_version, judge.model, judge.revision]


def text_version(text: str | None) -> str | None:
    """Return the hash that stands for a text in the records. `sql/llm/answers.sql` makes the same."""
    return None if text is None else hashlib.sha256(text.encode()).hexdigest()[:16]


def ask(build: Build, job: Job) -> None:
    """Turn the table `pairs(user_id, item_id, profile, item, ...)` into the temporary table `answers`."""
    db, judge = build.db, judge_for(build.project, job)
    stamp = {"prompt_version": judge.prompt_version, "rubric": judge.rubric, "model": judge.model}

    def read_answers() -> None:
        replies.define_records(db, build.store, replies.KIND, replies.SCHEMA)
        limit = build.project.llm.max_reply_tokens
        parameters = stamp | {"revision": judge.revision or "", "max_reply_tokens": limit}
        db.execute(f"create or replace temp table answers as {query('llm/answers')}", parameters)

    tokens: list[tuple[int, int]] = []
    with replies.journal(build.store) as append:

        def keep(answered: Sequence[tuple[Request, Reply]]) -> None:
            append(_record(*pair) | stamp | {"job": job} for pair in answered)
            tokens.extend((reply.prompt_tokens, reply.completion_tokens) for _, reply in answered)

        read_answers()
        missing = [Request(*row) for row in db.execute(query("llm/open_requests")).fetchall()]
        outcome = judge.answer(missing, keep) if missing else Outcome()
    read_answers()
    _report(build, outcome, len(missing), tokens)


def _record(request: Request, reply: Reply) -> dict[str, object]:
    return asdict(reply) | {
        "request_id": request.request_id,
        "user_id": request.user_id,
        "item_id": request.item_id,
        "profile_version": text_version(request.profile),
        "item_version": text_version(request.item),
        "asked_at": datetime.now(UTC),
    }


def _report(build: Build, outcome: Outcome, missing: int, tokens: list[tuple[int, int]]) -> None:
    statuses = dict(
        build.db.execute("select status, count(*) from answers group by 1 order by 2 desc, 1").fetchall()
    )
    reused = build.value("select count(distinct request_id) from answers") - missing
    prompt, completion = sum(used for used, _ in tokens), sum(used for _, used in tokens)
    failed, total = _failed_of_total(statuses)
    build.about.facts |= {
        "statuses": statuses,
        "outcome": asdict(outcome),
        "private": ["raw_response", "profile"],
    }
    build.figures(requests=outcome.sent, replies_reused=reused, failed_share=failed / total if total else 0)
    if build.project.llm.base_url:
        build.figures(prompt_tokens=prompt, completion_tokens=completion)
        usage = f"{outcome.sent:,} requests, with {prompt:,} prompt and {completion:,} completion tokens"
    else:
        usage = f"{outcome.sent:,} answers from the local model"
    build.note(f"LLM usage when {build.asset} was built: {usage}; {reused:,} earlier replies reused.")
    if failed and not _too_many_failures(build):
        build.note(f"{_failures(build)} They are left out.")

    # What was answered is an input of the dependants, although no fingerprint could know it beforehand.
    answered = build.value("select bit_xor(md5_number(request_id || answer))::text from answers")
    build.about.lineage[f"answers of {build.asset}"] = str(answered)
    if build.value("select bool_or(not settled) from answers"):
        build.about.fingerprint += "-unfinished"  # matches no later run, which therefore asks again


def _failed_of_total(statuses: dict[str, int]) -> tuple[int, int]:
    total = sum(statuses.values())
    return total - statuses.get("ok", 0), total


def _failures(build: Build) -> str:
    statuses, outcome = build.about.facts["statuses"], build.about.facts["outcome"]
    causes = ", ".join(f"{count:,} {status}" for status, count in statuses.items() if status != "ok")
    failed, total = _failed_of_total(statuses)
    counted = f"{failed:,} of {total:,} rows of {build.asset} have no answer ({causes})."
    return " ".join(filter(None, [outcome["stopped"], counted]))


def _too_many_failures(build: Build) -> str | None:
    statuses, settings = build.about.facts["statuses"], build.project.llm
    failed, total = _failed_of_total(statuses)
    if failed <= settings.max_failed_share * total and not build.about.facts["outcome"]["fatal"]:
        return None
    read = f"recsys export {build.asset} --cutoff {build.cutoff} --to replies.csv"
    advice = dict.fromkeys(ADVICE[status] for status in statuses if status in ADVICE)
    return " ".join([_failures(build), *advice, f"Every reply is kept. To read them: `{read}`."])


def answers_check(on_failure: Literal["block", "warn"]) -> Check:
    description = "The share of rows with no answer is within [llm] max_failed_share, and the key works."
    return Check("enough_answers", description, _too_many_failures, on_failure)
