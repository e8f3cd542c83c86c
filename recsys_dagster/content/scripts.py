"""Find text in a script, such as Cyrillic or Hangul, that a model has no words for.

An English vocabulary holds the single letters of many alphabets, or else bytes. So it spells such
text out without one unknown token, and understands none of it.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from tokenizers import Tokenizer

# Of a text's letters. Field names, people and codes are often Latin in any language.
FOREIGN_SHARE = 0.2
# In these scripts one character is a syllable or a word, so a vocabulary may hold them singly.
SYLLABIC = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL SYLLABLE", "IDEOGRAPHIC")


def known_letters(tokenizer: Tokenizer) -> str:
    """Return the vocabulary's letters, less those of an alphabet of which it has more letters than words."""
    pieces = tokenizer.decode_batch([[token] for token in tokenizer.get_vocab().values()])
    by_script = defaultdict(set)
    for piece in pieces:
        if not piece.isascii() and (word := "".join(filter(_script, piece))):
            by_script[_script(word[0])].add(word)
    known: set[str] = set()
    for script, words in by_script.items():
        if script in SYLLABIC or 2 * sum(len(word) > 1 for word in words) > len(words):
            known.update(letter for word in words for letter in word if _script(letter) == script)
    return "".join(sorted(known))


def in_foreign_script(texts: Sequence[str], known: Callable[[], str]) -> np.ndarray:
    """Return which texts have many letters that are neither Latin nor `known`, which is called if need be."""
    letters = set(filter(_script, set().union(*(text for text in texts if not text.isascii()))))
    familiar = set(known() if letters else "")
    # A vocabulary may keep only small letters, without their accents.
    foreign = {
        each for each in letters - familiar if unicodedata.normalize("NFD", each.lower())[0] not in familiar
    }

    def is_foreign(text: str) -> bool:
        if text.isascii() or foreign.isdisjoint(text):
            return False
        return sum(map(foreign.__contains__, text)) > FOREIGN_SHARE * sum(map(str.isalpha, text))

    return np.fromiter(map(is_foreign, texts), bool, len(texts))


@cache
def _script(character: str) -> str:
    """Return the script of a letter, or nothing if it is Latin or no letter."""
    name = unicodedata.name(character, "") if character.isalpha() else ""
    script = next((each for each in SYLLABIC if name.startswith(each)), name.partition(" ")[0])
    return "" if script in ("LATIN", "MODIFIER") else script
