"""What the English of a question or a memory shows, without a model."""

import re

from mcp_substrate.model import terms
from mcp_substrate.search import periods

_FRAME = frozenset(
    terms.query_terms("all any anything everything happened know recall remember tell")
)
_CHANGE = frozenset(
    terms.query_terms(
        "actually anymore cancelled changed ended instead left longer migrated moved never now "
        "postponed quit renamed replaced rescheduled sold stopped switched updated upgraded"
    )
)
_NEGATING_PREFIXES = ("dis", "un")
# Not at the start of a sentence, where any word has a capital.
_INNER_WORD = re.compile(r"(?<=[\w,] )\w+")


def matter(question: str) -> set[str]:
    """The terms that it asks about: not its dates, nor the words of "what do you know of"."""
    words = (w for w in terms.words(periods.without(question)) if not terms.is_stop_word(w))
    return {term for word in words for term in terms.query_terms(word)} - _FRAME


def proper_names(question: str) -> set[str]:
    """The terms of its capitalised words. An acronym is mostly a common noun, and so is a day."""
    inner = _INNER_WORD.findall(question)
    if not any(word.islower() for word in inner):
        return set()
    names = (w for w in inner if w.istitle() and not periods.is_calendar_word(w))
    return {terms.stem(terms.fold(name)) for name in names if not terms.is_stop_word(name)}


def tells_of_change(text: str, earlier: str) -> bool:
    """Whether it has a word of change, or a denial, that the earlier text lacks."""
    before = set(terms.words(earlier))
    new = set(terms.words(text)) - before
    denied = {word.removeprefix(prefix) for word in new for prefix in _NEGATING_PREFIXES}
    # "don't" is the words "don" and "t".
    return bool({*map(terms.stem, new)} & {*_CHANGE, "no", "not", "t"} or denied & before)
