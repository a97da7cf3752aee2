"""Values that break careless code, and ways to damage good ones."""

import os

ROUNDS = int(os.environ.get("SUBSTRATE_TEST_FUZZ", "1"))
"""How many times longer than usual to run."""
SEED = int(os.environ.get("SUBSTRATE_TEST_SEED", "0"))

TEXTS = [
    *("", " ", "\t\n", "\x00", "a\x00b", "\ud800", "\udfff x", "\ufeff", "\u202e", "\u200b"),
    *("'", '"', "`", "``", "\\", "\\u0060", "$known_at", "{", "[", "}", "//", "/*", "%s", "{0}"),
    *("*", "**", "?", "~", "a~9", "name:", "name:(", "AND", "a OR", "/[/", "^", "(", "+-", ":"),
    *("😀", "👩‍👩‍👧", "İ", "ß", "ǆ", "ﷺ", "e\u0301" * 40, "漢字", "٣", "²", "Ⅳ", "\U0010ffff"),
    *("null", "true", "NaN", "0", "-1", "1e999", "9" * 5_000, '{"a":1}', "[[]]", "__class__"),
    *("x" * 499, "ﷺ" * 500, "x" * 40_000, "a " * 5_000, "a*" * 2_000, "(" * 5_000, "a," * 3_000),
    *("0001", "9999-12-31T23:59:59.999999", "0001-01-01T00:00+14:00", "9999-12-31T23:00-12:00"),
    *("2025-03-30 02:30[Europe/Berlin]", "2025[../../etc]", "unbounded", "999999999999d", "0s"),
    "x'}) CREATE (:Injected) //",
    'x"}) CREATE (:Injected) //',
    "X`) CREATE (:Injected) //",
    "X\\u0060) CREATE (:Injected) //",
    "X]->() WITH 1 AS one MATCH (n:Foreign) DELETE n //",
    "<script>alert(1)</script>",
]
NUMBERS = [0, 1, -1, 2, 1_000, 2**31, 2**53 + 1, 2**63 - 1, -(2**63), 10**400]
NUMBERS += [0.5, -0.0, 1e-320, 1e308, float("inf"), float("nan")]
STRUCTURES = [None, True, [], {}, [None], [[]], {"": ""}, {"a": {"b": [1, "x", None]}}, [1, "x"]]


def anything(random):
    return random.choice(random.choice((TEXTS, TEXTS, NUMBERS, STRUCTURES)))


def damaged(text, random):
    """The text after a few cuts, repeats, swaps of a digit, and insertions."""
    for _ in range(random.randint(1, 3)):
        start = random.randint(0, len(text))
        end = min(len(text), start + random.choice((0, 1, 1, 2, 8)))
        middle = random.choice(
            (
                "",
                text[start:end] * 2,
                str(random.randrange(10)),
                random.choice(text or " "),
                random.choice(TEXTS),
            )
        )
        text = text[:start] + middle + text[end:]
    return text
