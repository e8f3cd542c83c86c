"""Find the parameters that an endpoint accepts. The limit on tokens may change its name, but never goes."""

import re
from collections.abc import Sequence
from typing import Any

Options = dict[str, Any]

OTHER_NAME = {"max_completion_tokens": "max_tokens", "max_tokens": "max_completion_tokens"}
LIMIT_WORDS = re.compile("max_(completion_)?tokens", re.I)
# The parameters that a request can do without, and how a server that rejects one speaks of it.
OPTION_WORDS = {
    "temperature": re.compile("temperature", re.I),
    "response_format": re.compile("response.format|json.schema|structured.output|grammar", re.I),
}
TOO_LONG_WORDS = re.compile("context.(length|size|window)|too long", re.I)
QUOTED = re.compile(r"\bmessages\b")


def with_limit_renamed(options: Options) -> Options:
    """
    >>> with_limit_renamed({"temperature": 0, "max_completion_tokens": 9})
    {'temperature': 0, 'max_tokens': 9}
    """
    return {OTHER_NAME.get(name, name): value for name, value in options.items()}


def rejects_limit(complaint: str) -> bool:
    """Whether it is about the limit itself, and not about one text or a request that it quotes whole."""
    return bool(
        LIMIT_WORDS.search(complaint) and not (TOO_LONG_WORDS.search(complaint) or QUOTED.search(complaint))
    )


def next_options(rejected: Sequence[Options], complaint: str, proven: bool) -> Options | None:
    """Return what to try after a request was `rejected` with each of these, or None to give it up.

    `proven` says that the endpoint has accepted the first of them for another request.
    """
    if TOO_LONG_WORDS.search(complaint):
        return None
    first, last = rejected[0], rejected[-1]
    named = [name for name, words in OPTION_WORDS.items() if name in last and words.search(complaint)]
    if named:
        return {name: value for name, value in last.items() if name not in named}
    if LIMIT_WORDS.search(complaint):
        guesses = [with_limit_renamed(last)]
    elif proven:
        return None
    elif len(rejected) == 1:
        return first  # a complaint that names nothing may not be about a parameter: see if it recurs
    else:
        plain = {name: value for name, value in first.items() if name not in OPTION_WORDS}
        guesses = [with_limit_renamed(first), plain, with_limit_renamed(plain)]
    return next((guess for guess in guesses if guess not in rejected), None)
