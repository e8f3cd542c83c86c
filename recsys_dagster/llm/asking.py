"""Get an answer for each pair of texts: from the records if there is one, and else from the judge."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, date, datetime
from typing import Literal

from recsys_dagster.llm import replies
from recsys_dagster.llm.judge import Asking, Reply, Request, judge_for
from recsys_dagster.llm.rubric import Job
from recsys_dagster.packaged import query
from recsys_dagster.project import Project
from recsys_dagster.store import (
    Check,
    Connection,
    Store,
    Table,
    fetch_value,
)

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


ASSETS = {"interest": "llm_labels", "relevance": "judge_scores", "enrichment": "item_enrichment"}
ENOUGH_ANSWERS = "enough_answers"


def judge_version(project: Project, job: Job) -> list[str | None]:
    """Return what, besides the texts, decides a reply."""
    judge = judge_for(project, job)
    return [judge.prompt_version, judge.model, judge.revision]


def text_version(text: str | None) -> str | None:
    """Return the hash that stands for a text in the records. `sql/llm/answers.sql` makes the same."""
    return None if text is None else hashlib.sha256(text.encode()).hexdigest()[:16]


def ask(db: Connection, project: Project, store: Store, cutoff: date, job: Job) -> Table:
    """Turn the table `pairs(user_id, item_id, profile, item, ...)` into the temporary table `answers`."""
    judge = judge_for(project, job)
    stamp = {"prompt_version": judge.prompt_version, "rubric": judge.rubric, "model": judge.model}

    def read_answers() -> None:
        replies.define_records(db, store, replies.KIND, replies.SCHEMA)
        limit = project.llm.max_reply_tokens
        parameters = stamp | {"revision": judge.revision or "", "max_reply_tokens": limit}
        db.execute(f"create or replace temp table answers as {query('llm/answers')}", parameters)

    tokens: list[tuple[int, int]] = []
    with replies.journal(store) as record:

        def keep(answered: Sequence[tuple[Request, Reply]]) -> None:
            record(_record(*pair) | stamp | {"job": job} for pair in answered)
            tokens.extend((reply.prompt_tokens, reply.completion_tokens) for _, reply in answered)

        read_answers()
        missing = [Request(*row) for row in db.execute(query("llm/open_requests")).fetchall()]
        asking = judge.answer(missing, keep) if missing else Asking()
    read_answers()
    return _described(db, project, ASSETS[job], cutoff, asking, len(missing), tokens)


def _record(request: Request, reply: Reply) -> dict[str, object]:
    return asdict(reply) | {
        "request_id": request.request_id,
        "user_id": request.user_id,
        "item_id": request.item_id,
        "profile_version": text_version(request.profile),
        "item_version": text_version(request.item),
        "asked_at": datetime.now(UTC),
    }


def _described(
    db: Connection,
    project: Project,
    asset: str,
    cutoff: date,
    asking: Asking,
    missing: int,
    tokens: list[tuple[int, int]],
) -> Table:
    statuses = dict(
        db.execute("select status, count(*) from answers group by 1 order by 2 desc, 1").fetchall()
    )
    reused = fetch_value(db, "select count(distinct request_id) from answers") - missing
    total = sum(statuses.values())
    failed = total - statuses.pop("ok", 0)
    table = Table(
        private=["raw_response", "profile"],
        figures={
            "requests": asking.sent,
            "replies_reused": reused,
            "failed_share": failed / total if total else 0,
        },
        # What was answered is an input of the dependants, although no fingerprint could know it beforehand.
        lineage={
            f"answers of {asset}": str(
                fetch_value(db, "select bit_xor(md5_number(request_id || answer)) from answers")
            )
        },
        is_final=not fetch_value(db, "select bool_or(not settled) from answers"),
        problems={ENOUGH_ANSWERS: None},
    )
    usage = f"{asking.sent:,} answers from the local model"
    if project.llm.base_url:
        prompt, completion = sum(used for used, _ in tokens), sum(used for _, used in tokens)
        table.figures |= {"prompt_tokens": prompt, "completion_tokens": completion}
        usage = f"{asking.sent:,} requests, with {prompt:,} prompt and {completion:,} completion tokens"
    table.notes.append(f"LLM usage when {asset} was built: {usage}; {reused:,} earlier replies reused.")

    causes = ", ".join(f"{count:,} {status}" for status, count in statuses.items())
    failures = (
        f"{asking.stopped or ''} {failed:,} of {total:,} rows of {asset} have no answer ({causes}).".strip()
    )
    if failed > project.llm.max_failed_share * total or asking.fatal:
        advice = dict.fromkeys(ADVICE[status] for status in statuses if status in ADVICE)
        read = (
            f"Every reply is kept. To read them: `recsys export {asset} --cutoff {cutoff} --to replies.csv`."
        )
        table.problems[ENOUGH_ANSWERS] = " ".join([failures, *advice, read])
    elif failed:
        table.notes.append(f"{failures} They are left out.")
    return table


def answers_check(on_failure: Literal["block", "warn"]) -> Check:
    description = "The share of rows with no answer is within [llm] max_failed_share, and the key works."
    return Check(ENOUGH_ANSWERS, description, on_failure)
