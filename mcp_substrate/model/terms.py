"""Text as search terms: folded, stemmed, and in bigrams where a script has no spaces."""

import re
import threading
import unicodedata
from functools import lru_cache

import Stemmer

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul.
UNSPACED = (
    "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"
    "\uac00-\ud7a3\uf900-\ufaff\U00020000-\U000323af"
)
# The vowel signs of Indic scripts are not letters to `\w`, but they are part of a word.
_WORD = re.compile(rf"[{UNSPACED}]+|(?:[^\W_{UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+")
_IS_UNSPACED = re.compile(f"[{UNSPACED}]")
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u0652]")
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
)
_LONGEST_WORD = 64

_COMMON = """
a about am an and are as at be been but by can could did do does for from had has have he her him
his how i if in into is it its me my not of on or our s she should so t than that the their them
then there these they this those to us was we were what when where which who whom why will with
would you your
"""
_STOP_WORDS = frozenset(_COMMON.split())

_stemmer = Stemmer.Stemmer("english")
_stemmer_lock = threading.Lock()


def fold(text: str) -> str:
    """The text without case or accents."""
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)


def words(text: str) -> list[str]:
    """The folded words of the text. A run of a script without spaces is one word."""
    return _WORD.findall(fold(text))


def telling_words(text: str) -> list[str]:
    """The words other than stop words, unless there are no others."""
    found = words(text)
    return [word for word in found if word not in _STOP_WORDS] or found


def is_stop_word(word: str) -> bool:
    return word.lower() in _STOP_WORDS


def is_unspaced(word: str) -> bool:
    return _IS_UNSPACED.match(word) is not None


@lru_cache(maxsize=65_536)
def stem(word: str) -> str:
    # A Stemmer keeps state between calls, so threads take turns.
    with _stemmer_lock:
        return str(_stemmer.stemWord(word))


def _terms(word: str) -> list[str]:
    if is_unspaced(word):
        return [word[i : i + 2] for i in range(max(1, len(word) - 1))]
    return [stem(word[:_LONGEST_WORD])]


def index_terms(text: str) -> list[str]:
    """The terms under which the text is found."""
    terms = []
    for word in words(text):
        terms += _terms(word)
        if len(word) > 1 and is_unspaced(word):
            # So that a query of one character finds it too.
            terms += word
    return terms


def query_terms(text: str) -> list[str]:
    """The distinct terms to look for."""
    return list(dict.fromkeys(term for word in telling_words(text) for term in _terms(word)))


def inflections(text: str) -> list[str]:
    """The distinct words that stemming changes, for prefix and fuzzy queries."""
    spaced = (word[:_LONGEST_WORD] for word in words(text) if not is_unspaced(word))
    return [word for word in dict.fromkeys(spaced) if stem(word) != word]
