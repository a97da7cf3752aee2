"""Lucene queries from what people type. Only folded words reach Lucene, so text stays text."""

import re

from mcp_substrate.model import terms
from mcp_substrate.store.chains import scope_term

# Lucene refuses a query of more than 1,024 clauses, and a fuzzy word can take 50 in each field.
_MOST_CLAUSES = 200
_MOST_FUZZY = 4
_MOST_GROUPS = 4

_FIELDS = {"name": ("name_terms",), "description": ("terms",), None: ("name_terms", "terms")}
_SPECIAL = re.compile(
    r"""(?<!\S)(?:
        (?:(?P<field>name|description):)?(?P<word>[^\W_]+)(?P<mark>\*|~[012]?)(?:\.\d+)?(?!\S)
      | (?P<only>name|description):(?P<text>"[^"]*"|\S+)
    )""",
    re.X,
)


def keyword_query(text: str, domain_id: int | None, *, syntax: bool) -> str | None:
    """The query for any of the words, names counting double; None if there are no words.

    With `syntax`, `wor*`, `wurd~`, `name:X` and a lone `*` mean what they do in Lucene.
    """
    clauses: list[str] = []
    if syntax and text.strip() == "*":
        clauses, text = ["*:*"], ""
    elif syntax:
        for special in _SPECIAL.finditer(text):
            if special["only"]:
                clauses += _plain(special["text"], special["only"])
            else:
                fuzzy = sum("~" in clause for clause in clauses)
                mark = "" if fuzzy >= _MOST_FUZZY and "~" in special["mark"] else special["mark"]
                # Older Lucene took a likeness such as ~0.8, which is no count of edits.
                mark = mark[:1] if "." in special[0] else mark
                clauses += _partial(special["word"], mark, special["field"])
        text = _SPECIAL.sub(" ", text)
    clauses += _plain(text, None)
    if not clauses:
        return None
    scope = "" if domain_id is None else f"+scope:{scope_term(domain_id)}^0 "
    return f"{scope}+({' '.join(clauses[:_MOST_CLAUSES])})"


def is_plain(text: str) -> bool:
    """Whether the text has words, and none of the syntax that `keyword_query` knows."""
    return bool(terms.words(text)) and not _SPECIAL.search(text)


def overlap_query(text: str, domain_id: int) -> str | None:
    """The query for descriptions that lack at most a few of the text's terms.

    They have all of at least one group of terms. Unlike "any of the words", that stays quick in a
    large store.
    """
    found = terms.query_terms(text)[:_MOST_CLAUSES]
    n_groups = min(len(found), max(2, min(_MOST_GROUPS, len(found) // 2)))
    groups = (" ".join(f"+terms:{term}" for term in found[i::n_groups]) for i in range(n_groups))
    either = " ".join(f"({group})" for group in groups)
    return f"+scope:{scope_term(domain_id)}^0 +({either})" if found else None


def _plain(text: str, field: str | None) -> list[str]:
    return [_clause(term, _FIELDS[field]) for term in terms.query_terms(text)]


def _partial(word: str, mark: str, field: str | None) -> list[str]:
    found = terms.words(word)
    if len(found) != 1 or terms.is_unspaced(found[0]):
        return _plain(word, field)
    if field:
        return [_clause(terms.stem(found[0]) + mark, _FIELDS[field])]
    return [_clause(found[0] + mark, (*_FIELDS[None], "inflections"))]


def _clause(term: str, fields: tuple[str, ...]) -> str:
    return " ".join(f"{field}:{term}" + ("^2" if field == "name_terms" else "") for field in fields)
