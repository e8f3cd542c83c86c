"""The versioned files that say what a model is asked. A project can replace any of their keys."""

import tomllib
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError, field_validator

from recsys_dagster.errors import UserError
from recsys_dagster.project import Project
from recsys_dagster.project.section import Section

Job = Literal["interest", "relevance", "enrichment"]
BUILT_IN = Path(__file__).parent / "rubrics"
JOBS = ("interest", "relevance", "enrichment")


class LocalRubric(Section):
    """`rubrics/interest.toml` explains each key."""

    rubric: str
    questions: tuple[str, ...] = Field(min_length=1)
    threshold: float = 0
    ordinary_items: tuple[str, ...] = Field(default=("",), min_length=1)
    filler_words: str = ""
    skipped_fields: tuple[str, ...] = ()
    negations: str = ""


class Rubric(Section):
    version: str = Field(coerce_numbers_to_str=True)
    rubric: str
    prompt: str
    local: LocalRubric

    @field_validator("prompt")
    @classmethod
    def _holds_rubric(cls, prompt: str) -> str:
        if "{rubric}" not in prompt:
            raise ValueError("it needs {rubric}, or labels would record a rubric that the model never saw")
        return prompt

    @property
    def instructions(self) -> str:
        return self.prompt.replace("{rubric}", self.rubric)


def load_rubric(project: Project, job: Job) -> Rubric:
    """Return a job's built-in rubric, with the keys that the project replaces."""
    files = [BUILT_IN / "interest.toml"] if job == "relevance" else []
    files += [BUILT_IN / f"{job}.toml", *_own_files(project, job)]
    keys: dict[str, Any] = {}
    try:
        for file in files:
            read = tomllib.loads(file.read_text(encoding="utf-8-sig"))
            keys = keys | read | {"local": keys.get("local", {}) | read.get("local", {})}
        rubric = Rubric.model_validate(keys)
    except ValidationError as error:
        fault = error.errors()[0]
        raise UserError(f"{files[-1]}: {'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None
    except (OSError, ValueError, TypeError) as error:
        raise UserError(f"{files[-1]}: {error}") from None
    if not project.llm.base_url and "rubric" in read and "local" not in read:
        raise UserError(
            f"{files[-1]} changes the rubric, but the local model reads only the [local] table. "
            "Change that too, or name an endpoint in [llm] base_url."
        )
    return rubric


def _own_files(project: Project, job: Job) -> list[Path]:
    if not project.llm.rubrics:
        return []
    folder = project.folder / project.llm.rubrics
    found = {name: file for name in JOBS if (file := folder / f"{name}.toml").exists()}
    if not found:
        names = ", ".join(f"{name}.toml" for name in JOBS)
        raise UserError(f"{project.file}: [llm] rubrics: {folder} holds none of {names}.")
    return [found[job]] if job in found else []
