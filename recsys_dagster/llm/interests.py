"""The interests that a profile names, for a model that is too small to read the profile itself."""

import re
from itertools import groupby

from recsys_dagster.llm.rubric import LocalRubric

FIELD = re.compile(r"([\w ]{1,30}):\s")
CLAUSE_END = re.compile(r"[.;!?]|\b(?:but|though|although|however)\b")
# A word, or one mark that ends a phrase. A hyphen joins words and ends nothing.
WORD_OR_MARK = re.compile(r"[^\W\d_]+(?:'[a-z]+)?|[^\w\s-]")


def interests_in(profile: str, rubric: LocalRubric) -> list[str]:
    """Return the phrases that are left between punctuation and filler words, each once.

    Of "job: nurse" and "bio: I love motor racing and jazz, but not golf." they are nurse, motor racing, jazz.
    """
    fillers, negations = set(rubric.filler_words.split()), set(rubric.negations.split())
    phrases = []
    for line in profile.lower().replace("’", "'").splitlines():
        field = FIELD.match(line)
        if field and (field[1] in rubric.skipped_fields or field[1] in negations):
            continue
        for clause in CLAUSE_END.split(line[field.end() :] if field else line):
            words = WORD_OR_MARK.findall(clause)
            wanted = next((words[:place] for place, word in enumerate(words) if word in negations), words)
            runs = groupby(wanted, key=lambda word: word[0].isalpha() and word not in fillers)
            phrases += [" ".join(run) for is_phrase, run in runs if is_phrase]
    return list(dict.fromkeys(phrases))
