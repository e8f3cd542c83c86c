"""People's IDs in free text: notes, errors and logs.

An ID such as `7` also stands in text that is not about its owner. So it is cut only where a note on a
bad row quotes it as a value, as in `views.csv line 9: '7'`. An ID that nothing else looks like is cut
wherever it stands as a whole word.
"""

import ast
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from recsys_dagster.store.connection import literal

CUT = "(forgotten)"
LONG = 8
"""An ID of this many characters is not in a bad value by chance."""
QUOTED_LENGTH = 40
"""Notes cut a value short at this many characters."""
_PLACE = r"(?:line|row) [\d,]+"
_QUOTE = re.compile(rf"""({_PLACE}): ('(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")""")


class Mentions:
    def __init__(self, user_ids: Iterable[str]) -> None:
        self.ids = tuple(dict.fromkeys(user_ids))
        self.met: set[str] = set()
        """The IDs that were cut from some text."""
        distinctive = sorted(filter(_is_distinctive, self.ids), key=len, reverse=True)
        words = "|".join(map(re.escape, distinctive)) or "(?!)"
        self._word = re.compile(rf"(?<![\w@.-])(?:{words})(?![\w@-]|\.\w)", re.ASCII)
        # No way of escaping text changes a run of ASCII letters and digits.
        runs = (max(re.findall("[A-Za-z0-9]+", user), key=len) for user in distinctive)
        self.sign = re.compile("|".join([rf"{_PLACE}: ['\"\\&]", *runs]).encode())
        """Is found in all stored bytes that hold a mention, and in few others."""

    @property
    def condition(self) -> str:
        """SQL that holds for these people's rows."""
        return f"user_id::text in ({', '.join(map(literal, self.ids))})"

    def cut(self, text: str) -> str:
        """Return plain text without the mentions."""
        return self._word.sub(self._cut_word, _QUOTE.sub(self._cut_quote, text))

    def are_in(self, content: bytes) -> bool:
        """Whether a file of unknown format holds a mention. In binary ones, IDs stand end to end."""
        text = content.decode(errors="replace")
        return any(user in text for user in filter(_is_distinctive, self.ids)) or self.cut(text) != text

    def cut_stored(self, text: str) -> str:
        """Return text that may be JSON without the mentions. If it has none, it is returned as it is."""
        if not self.sign.search(text.encode(errors="replace")):
            return text
        try:
            value = json.loads(text)
        except ValueError:
            return self.cut(text)
        cleaned = self._cut_within(value)
        return text if cleaned == value else json.dumps(cleaned)

    def _cut_within(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.cut(key): self._cut_within(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [self._cut_within(inner) for inner in value]
        return self.cut(value) if isinstance(value, str) else value

    def _cut_word(self, word: re.Match[str]) -> str:
        self.met.add(word[0])
        return CUT

    def _cut_quote(self, quote: re.Match[str]) -> str:
        with suppress(SyntaxError, ValueError):  # it only looks like a quoted value
            value = ast.literal_eval(quote[2])
            if quoted := {user for user in self.ids if _holds(value, user)}:
                self.met |= quoted
                return quote[1]
        return quote[0]


def _is_distinctive(user_id: str) -> bool:
    """Numbers, dates and names such as `recommendations` are not."""
    return bool(len(user_id) >= LONG and re.search("[A-Za-z]", user_id) and re.search("[^A-Za-z_ ]", user_id))


def _holds(value: str, user_id: str) -> bool:
    cells = [cell.strip() for cell in re.split(r"""[,;|\t\r\n"']""", value)]
    if user_id in (value.strip(), *cells) or (len(user_id) >= LONG and user_id in value):
        return True
    endings = (value[start:] for start in range(QUOTED_LENGTH - LONG + 1))
    return len(value) == QUOTED_LENGTH and any(map(user_id.startswith, endings))
