"""The one interface behind which an endpoint and a local model answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from recsys_dagster.llm.rubric import Job, load_rubric
from recsys_dagster.project import Project


class Request(NamedTuple):
    request_id: str
    """A hash of the job, model, prompt and texts."""
    user_id: str | None
    item_id: str
    profile: str | None
    item: str


@dataclass(frozen=True)
class Reply:
    status: str
    """`ok`, or why there is no answer."""
    raw_response: str
    answer: str | None = None
    """JSON. Only an `ok` reply has one."""
    model_version: str | None = None
    temperature: float | None = None
    max_reply_tokens: int | None = None
    retries: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0


@dataclass
class Asking:
    """How asking went."""

    sent: int = 0
    stopped: str | None = None
    """Why not everything was asked, as a sentence."""
    fatal: bool = False
    """Whether the cause needs mending however few answers are missing."""


Keep = Callable[[Sequence[tuple[Request, Reply]]], None]


class Judge(Protocol):
    model: str
    revision: str | None
    """The exact weights, where they can be known before asking."""
    prompt_version: str
    rubric: str

    def answer(self, requests: Sequence[Request], keep: Keep) -> Asking:
        """Ask, and pass each reply to `keep` as it arrives, from any thread."""


def judge_for(project: Project, job: Job) -> Judge:
    """Return the project's judge. Nothing is loaded or contacted until it has something to answer."""
    from recsys_dagster.llm.endpoint import EndpointJudge
    from recsys_dagster.llm.local_judge import LocalJudge

    return (EndpointJudge if project.llm.base_url else LocalJudge)(project, job, load_rubric(project, job))
