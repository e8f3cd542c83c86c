"""The one error that is shown without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """A failure that the user can fix. The message names the file, column or key."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """Return a sentence that names the nearest known word, or lists them all."""
    choices = sorted(known)
    nearest = get_close_matches(word.lower(), choices, n=1)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Known: {', '.join(choices)}."


def refuse_clashes(names: Iterable[str], reserved: Iterable[str]) -> None:
    """Refuse a name that would head two columns. SQL ignores their case."""
    taken = {name.lower() for name in reserved}
    for name in names:
        if name.lower() in taken:
            raise UserError(
                f"The name {name!r} is already taken by a route, a feature or a column. Rename it."
            )
        taken.add(name.lower())
