"""The judge that runs on this machine.

A small model cannot tell whether a person would like an item, but it can tell what the item is about.
So it is asked that, once per item, and each reader's interests are looked up among its likely answers.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from recsys_dagster.content.locating import find_model
from recsys_dagster.content.template import GENERATED
from recsys_dagster.digests import digest
from recsys_dagster.errors import UserError
from recsys_dagster.llm.interests import interests_in
from recsys_dagster.llm.judge import Asking, Keep, Reply, Request
from recsys_dagster.llm.parsing import parse_enrichment
from recsys_dagster.llm.rubric import Job, LocalRubric, Rubric
from recsys_dagster.progress import track
from recsys_dagster.project import Project

if TYPE_CHECKING:
    from recsys_dagster.llm.local_model import LocalModel

UNREADABLE_ITEM = Reply("unreadable", "The local model does not know the item's language.")
UNREADABLE_PROFILE = Reply("unreadable", "The profile names no interest that the local model knows.")


class LocalJudge:
    def __init__(self, project: Project, job: Job, rubric: Rubric) -> None:
        self._project, self._job, self._local = project, job, rubric.local
        with self._loading():
            self._found = find_model(project.folder, project.llm.local_model)
        self.model, self.rubric = self._found.name, rubric.local.rubric
        self.revision: str | None = self._found.revision
        self.prompt_version = f"{job}-{rubric.version}+{digest(rubric.local.model_dump())[:8]}"
        if job == "enrichment" and len(rubric.local.questions) != len(GENERATED):
            raise UserError(f"enrichment.toml: [local] questions needs one each for {', '.join(GENERATED)}.")

    def answer(self, requests: Sequence[Request], keep: Keep) -> Asking:
        from recsys_dagster.content.cpu import single_threaded_workers
        from recsys_dagster.llm.local_model import load_local_model

        with self._loading():
            model = load_local_model(self._found)
        by_item = defaultdict(list)
        for request in requests:
            by_item[request.item].append(request)

        with single_threaded_workers(self._project.runtime.threads) as workers:
            respond = _writer(model, self._local) if self._job == "enrichment" else None
            respond = respond or Matcher(model, self._local, workers.map).respond

            def ask(item: str) -> None:
                asked = by_item[item]
                replies = respond(item, asked) if model.can_read(item) else [UNREADABLE_ITEM] * len(asked)
                signed = [replace(reply, model_version=self.revision, temperature=0) for reply in replies]
                keep(list(zip(asked, signed, strict=True)))

            list(track(workers.map(ask, by_item), f"{self._found.short_name} reads items", len(by_item)))
        return Asking(sent=len(requests))

    @contextmanager
    def _loading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # a download, a config or a weights file: each has its own errors
            reason = str(error).strip().partition("\n")[0][:200].rstrip(".")
            raise UserError(
                f"{self._project.file}: cannot load [llm] local_model {self._project.llm.local_model!r}: "
                f"{reason}. Give the name or folder of an encoder-decoder model such as FLAN-T5."
            ) from None


class Matcher:
    """Scores how much likelier a reader's interests are as answers for an item than for an ordinary one."""

    def __init__(self, model: LocalModel, rubric: LocalRubric, each: Callable = map) -> None:
        self._model, self._rubric = model, rubric
        self._interests = cache(self._known_interests)
        self._ordinary = np.mean(list(each(self._odds, rubric.ordinary_items)), axis=0)

    def respond(self, item: str, requests: Sequence[Request]) -> list[Reply]:
        odds = self._odds(item)
        return [self._reply(odds, self._interests(request.profile)) for request in requests]

    def _odds(self, item: str) -> np.ndarray:
        return self._model.first_word_odds(self._model.prompts(item, self._rubric.questions))

    def _known_interests(self, profile: str) -> dict[str, list[list[int]]]:
        """Return, for each interest, the tokens that can start each of its words."""
        words = {
            interest: [tokens for word in interest.split() if (tokens := self._model.first_tokens(word))]
            for interest in interests_in(profile, self._rubric)
        }
        return {interest: tokens for interest, tokens in words.items() if tokens}

    def _reply(self, odds: np.ndarray, interests: dict[str, list[list[int]]]) -> Reply:
        if not interests:
            return UNREADABLE_PROFILE
        total = np.logaddexp.reduce
        lifts = {
            interest: float(np.mean([total(odds[word]) - total(self._ordinary[word]) for word in words]))
            for interest, words in interests.items()
        }
        # The mean of the ratios, not their maximum: a long profile has more chances of a stray match.
        score = float(total(list(lifts.values())) - np.log(len(lifts)))
        answer = {"label": int(score > self._rubric.threshold)}
        raw = answer | {"score": round(score, 3), "closest_interest": max(lifts, key=lifts.__getitem__)}
        return Reply("ok", json.dumps(raw, ensure_ascii=False), json.dumps(answer))


def _writer(model: LocalModel, rubric: LocalRubric) -> Callable[[str, Sequence[Request]], list[Reply]]:
    def respond(item: str, requests: Sequence[Request]) -> list[Reply]:
        answers = model.write(model.prompts(item, rubric.questions))
        raw = json.dumps(dict(zip(GENERATED, answers, strict=True)), ensure_ascii=False)
        fields = parse_enrichment(raw)
        return [Reply("ok", raw, json.dumps(fields)) if fields else Reply("unparsed", raw)] * len(requests)

    return respond
