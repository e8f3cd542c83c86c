"""What an LLM said. It stands apart from viewing metrics, since a judge is not a viewer."""

from typing import Any

from recsys_dagster.llm.judge_scores import JudgeScores

TITLE = "The LLM judge"
ORDER = 60


def content(judge_scores: JudgeScores | None) -> dict[str, Any] | None:
    return {"judge": judge_scores} if judge_scores else None
