"""What a message may say of a value. Messages are kept in places that `recsys forget` cannot reach."""

import re

from recsys_dagster.sources.marks import MARKS

_MONTH = r"(?:\d\d?|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6})"
PLAINLY_A_DATE = re.compile(
    rf"(?:(?:\d{{4}}|\d\d?)[-/. ]{_MONTH}|{_MONTH} \d\d?,)[-/. ](?:\d{{4}}|\d\d?)"
    r"(?:[T ]+\d\d?[:h]\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?(?: ?(?:[a-z]{1,4}|[+-]\d\d:?\d?\d?))?)?",
    re.IGNORECASE,
)


def without_identity(value: str) -> str:
    """Quote a date or a mark. Of anything else, which a shifted column may make an ID, give the shape."""
    if value in (*MARKS, "0") or PLAINLY_A_DATE.fullmatch(value):
        return repr(value)
    shape = re.sub(r"[^\d -/:-@\[-`{-~]", "a", re.sub(r"\d", "9", value))
    return f"shaped like {shape!r}"
