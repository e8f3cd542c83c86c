"""Rating codes and age bands, as years. A title and a profile with one code get the same number."""

import re
import unicodedata
from collections.abc import Mapping

# Codes that hold their age, such as FSK 16, need no entry. M and A differ from one system to the next.
CODES = {
    0: "G, TV-Y, TV-G, U, Uc, E, EC, AL, L, TP, all, all ages, everyone, general, universal, tous publics, "
    "livre, ohne Altersbeschränkung, 全年齢",
    10: "PG, TV-PG",
    12: "UA, U/A",
    13: "T, teen, teens",
    17: "R, TV-MA, mature",
    18: "NC-17, X, XXX, AO, adult, adults, adults only",
}
UNRATED = "NR, UR, unrated, not rated, not yet rated, no rating, RP, TBC, TBA, unknown, NA"

_SYSTEM = r"(?:(?:[a-z]{2,3}|mpaa?|bbfc)[:/]|rated|mpaa?|bbfc|esrb)"
_BEFORE = (
    r"(?:ages?|aged|ab|from|over|above|everyone|teens?|mature|adults?(?:only)?"
    r"|fsk|usk|pegi|pg|tvy?|rp?|ma?|nc|u/?a|e|k|vm|x|>=?|≥|\+){0,3}"
)
_YEARS = r"(?:y|yo|yrs?|years?(?:old)?|jahren?|ans|歳)?"
_AFTER = r"(?:a|fv|\+|plus|inf|(?:and|or|&)(?:up|over|older|above)|s|代|以上)?"
FROM_AGE = re.compile(rf"{_BEFORE}(\d{{1,3}}){_YEARS}{_AFTER}{_YEARS}")
BAND = re.compile(rf"(?:ages?|aged)?(\d{{1,3}})(?:[-_~〜]|to)(\d{{1,3}}){_YEARS}")
UP_TO_AGE = re.compile(
    rf"(?:ages?|aged)?(?:(?:under|below|upto|lessthan|<=?|≤)\d+{_YEARS}"
    rf"|\d+{_YEARS}(?:(?:and|or|&)(?:under|younger|below)|未満|以下))"
)


def spelling(text: str) -> str:
    """Return a code without its case, its spaces, and the dashes beside its letters."""
    text = re.sub(r"\s", "", unicodedata.normalize("NFKC", text).casefold())
    return re.sub(r"(?<=[a-z])[-_]|[-_](?=[a-z])", "", re.sub("[\u2010-\u2015]", "-", text))


_BUILT_IN = {spelling(code): age for age, codes in CODES.items() for code in codes.split(",")}
_UNRATED = {spelling(code) for code in UNRATED.split(",")}


def is_unrated(text: str) -> bool:
    return spelling(text) in _UNRATED


def years(text: str, own_codes: Mapping[str, int]) -> int | None:
    """Return the age that a code stands for, or the lowest of a band. A plain number is left to SQL."""
    codes = _BUILT_IN | {spelling(code): age for code, age in own_codes.items()}
    written = spelling(text)
    bare = re.sub(f"^{_SYSTEM}", "", written)
    bare = re.sub(r"^(tv(?:pg|14|ma))[dlsv]+$", r"\1", bare)  # the letters say why it has its rating
    for code in (written, bare):
        if code in codes:
            return codes[code]
    if UP_TO_AGE.fullmatch(bare):
        return 0
    if band := BAND.fullmatch(bare):
        return int(band[1]) if int(band[1]) <= min(int(band[2]), 130) else None
    if not written.isdigit() and (found := FROM_AGE.fullmatch(bare)) and int(found[1]) <= 130:
        return int(found[1])
    return None
