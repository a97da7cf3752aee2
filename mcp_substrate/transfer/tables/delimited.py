"""CSV, TSV and whitespace tables, as spreadsheets and scripts really write them.

The csv module is not used to split: after one stray quote it swallows every later line, and it
drops the quote marks of `"Weird Al" Yankovic` in a file that does not quote.
"""

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice, starmap
from typing import NamedTuple

from mcp_substrate.model.errors import InvalidArgument
from mcp_substrate.transfer.options import Options
from mcp_substrate.transfer.source import UNDECODED, Source
from mcp_substrate.transfer.tables import columns
from mcp_substrate.transfer.tables.table import Record, Table, chunked

_SPACES = " "
# In order of preference: the earlier ones are rarer inside values.
_DELIMITERS = {"tsv": "\t", "csv": ";|,", "whitespace": _SPACES}
_SAMPLE_LINES = 500
_MOST_LINES_IN_A_CELL = 200

_WORD = re.compile(r'"([^"]*)"(?!\S)|(\d+[-/.]\d+[-/.]\d+ \d\d?:\d\d\S*(?: [AP]M\b)?|\S+)')
_QUOTED = r' *"((?:[^"]|"")*+)'


class _Row(NamedTuple):
    line: int
    text: str
    cells: list[str] | None
    """None if a quote is never closed."""


def read(source: Source, encoding: str, options: Options) -> Table:
    sample = list(islice((x for x in source.lines(encoding) if x[1].strip()), _SAMPLE_LINES))
    delimiter = _delimiter(sample, options)
    rows = _sampled(sample, delimiter)
    width = _usual_width(rows)[0]
    above = _header(rows, width, delimiter, options)
    if above:
        header, first = above.cells, above.line + 1
        assert header is not None
        width = len(header)
    else:
        header, wanted = None, len(columns.listed(options.columns))
        if wanted < width and not any("".join((r.cells or [])[wanted:]).strip() for r in rows):
            width = wanted
        first = next((row.line for row in rows if _could_be_data(row, width)), 1)

    def records() -> Iterator[Record]:
        lines = source.lines(encoding)
        for line, text, cells in _rows(islice(lines, first - 1, None), delimiter):
            if not text.isascii() and UNDECODED.search(text):
                yield line, 0, f"It holds bytes that are not {encoding}."
            elif cells is None:
                yield line, 0, "A quote is opened and never closed."
            elif cells == header or _is_filler(text, cells, width, delimiter):
                continue
            elif len(cells) == width:
                # The garbage collector stops tracking a tuple of strings, but never a list.
                yield line, len(text), tuple(cells)
            elif len(cells) > width and not _filled(cells[width:]):
                yield line, len(text), cells[:width]
            else:
                yield line, 0, f"It does not have the table's {width} cells, but {len(cells)}."

    skipped = sum(number < (above.line if above else first) for number, _ in sample)
    return Table(
        next(name for name, some in _DELIMITERS.items() if delimiter in some),
        width,
        header,
        lambda: chunked(records()),
        encoding=encoding,
        delimiter=None if delimiter == _SPACES else delimiter,
        header_line=above.line if above else None,
        notes=[f"Lines left out above the table: {skipped}."] if skipped else [],
    )


def _filled(cells: Iterable[str]) -> bool:
    return bool("".join(cells).strip())


def _is_filler(text: str, cells: Sequence[str], width: int, delimiter: str) -> bool:
    """Whether it is blank, a code fence or a comment. A delimited row may start with a hashtag."""
    if text[:1].isalnum():
        return False
    if not _filled(cells) or text.startswith("```"):
        return True
    marked = text.lstrip()[:1] in ("#", "%")
    return marked and (delimiter == _SPACES or len(cells) != width or text[1:2] == " ")


def _could_be_data(row: _Row, width: int) -> bool:
    cells = row.cells or ["", ""]
    if row.text[:2] in ("# ", "% ") or row.text.startswith("sep="):
        return False
    return row.cells is None or sum(bool(cell.strip()) for cell in cells) >= min(width, 2)


def _usual_width(rows: Sequence[_Row]) -> tuple[int, float]:
    """The commonest number of cells, and the share of the rows that have it."""
    body = [row for row in rows if row.text.lstrip()[:1] not in "#%"] or rows
    widths = Counter(len(row.cells) for row in body if row.cells and len(row.cells) > 1)
    width = max(widths, key=lambda n: (widths[n], n), default=0)
    return width, widths[width] / max(len(body), 1)


def _delimiter(sample: Sequence[tuple[int, str]], options: Options) -> str:
    if sample and (stated := re.fullmatch(r'"?sep=([\t;|,])"?', sample[0][1])):
        return stated[1]
    allowed = _DELIMITERS[options.format] if options.format else "".join(_DELIMITERS.values())
    wanted = len(columns.listed(options.columns))

    def merit(delimiter: str) -> tuple[bool, bool, bool, float]:
        rows = _sampled(sample, delimiter)
        width, share = _usual_width(rows)
        named = options.header is not False and any(
            _names_columns(row, delimiter, width, options) for row in rows[:50]
        )
        # Values hold spaces so often that any other delimiter which most rows have comes first.
        explicit = delimiter != _SPACES and share >= 0.5
        return named and delimiter != _SPACES, explicit, width == wanted > 0, round(share, 1)

    best = max(allowed, key=merit)
    if best == "\t" and _SPACES in allowed and _mixes_tabs_and_spaces(sample):
        best = _SPACES
    if not _usual_width(_sampled(sample, best))[0]:
        raise InvalidArgument(
            "No line has two or more columns, so this is not a table of connections. Separate "
            "source and target by a comma, semicolon, tab, bar or spaces."
        )
    return best


def _mixes_tabs_and_spaces(sample: Sequence[tuple[int, str]]) -> bool:
    """Whether rows are regular only if any run of white space separates their cells."""
    body = [text for _, text in sample if text.lstrip()[0] not in "#%"]
    by_tabs = [text.rstrip().split("\t") for text in body]
    if len({len(text.split()) for text in body}) != 1:
        return False
    numbers = all(word.isdigit() for text in body for word in text.split())
    return len(set(map(len, by_tabs))) > 1 or (numbers and len(by_tabs[0]) < len(body[0].split()))


def _names_columns(row: _Row, delimiter: str, width: int, options: Options) -> list[str] | None:
    """The row's cells, if it is a header. That may be written as a comment."""
    cells = row.cells or []
    numbered = delimiter != _SPACES and cells[:1] == ["#"] and len(cells) == width
    if row.text.lstrip()[:1] in "#%" and not numbered:
        cells = _split(row.text.lstrip("#% \t"), delimiter) or []
        if len(cells) != width:
            return None
    cells = [cell.strip() for cell in cells]
    wide_enough = len(cells) >= min(width, 3)
    return cells if wide_enough and columns.is_header(cells, options.columns) else None


def _header(rows: Sequence[_Row], width: int, delimiter: str, options: Options) -> _Row | None:
    if options.header is False:
        return None
    full = 0
    for row in rows[:50]:
        if cells := _names_columns(row, delimiter, width, options):
            return row._replace(cells=cells)
        full += bool(row.cells and len(row.cells) == width > 2 and row.cells[-1].strip().isdigit())
        if full > 2:
            break
    whole = [
        row
        for row in rows
        if row.cells and len(row.cells) == width and row.text.lstrip()[:1] not in "#%"
        if _could_be_data(row, width)
    ]
    if whole and (options.header or _words_above_numbers(whole)):
        return whole[0]
    return None


def _words_above_numbers(rows: Sequence[_Row]) -> bool:
    """Whether the first row has a word wherever all the others start with a digit."""
    first, *others = ([cell.strip() for cell in row.cells or ()] for row in rows[:20])
    numeric = [n for n in range(len(first)) if all(row[n][:1].isdigit() for row in others)]
    return bool(others and numeric) and all(first[n][:1].isalpha() for n in numeric)


def _sampled(lines: Iterable[tuple[int, str]], delimiter: str) -> list[_Row]:
    rows = starmap(_Row, _rows(lines, delimiter))
    return [row for row in rows if row.cells is None or _filled(row.cells)]


def _rows(
    lines: Iterable[tuple[int, str]], delimiter: str
) -> Iterator[tuple[int, str, list[str] | None]]:
    """Split lines into cells. A quoted cell may run on, if a later line closes it properly."""
    lines = iter(lines)
    ahead: deque[tuple[int, str]] = deque()
    while item := ahead.popleft() if ahead else next(lines, None):
        line, text = item
        cells = _split(text, delimiter)
        if cells is None:
            ahead.extend(islice(lines, max(0, _MOST_LINES_IN_A_CELL - len(ahead))))
            joined = text
            for count, (_, more) in enumerate(ahead, 1):
                joined += f"\n{more}"
                if '"' in more and (cells := _split(joined, delimiter)) is not None:
                    if len(cells) - 1 == text.count(delimiter) == more.count(delimiter):
                        # Both lines are whole rows, each with a stray quote.
                        cells = None
                        break
                    text = joined
                    for _ in range(count):
                        ahead.popleft()
                    break
            if cells is None and delimiter == "\t":
                cells = text.split(delimiter)
        yield line, text, cells


@cache
def _cell(delimiter: str) -> re.Pattern[str]:
    """A quoted cell, a quoted cell that is still open, or a plain one."""
    mark = re.escape(delimiter)
    return re.compile(rf'{_QUOTED}" *(?={mark}|\Z)|{_QUOTED}\Z|([^{mark}]*)')


def _split(text: str, delimiter: str) -> list[str] | None:
    """The cells, or None if the text ends inside quotes or breaks a line outside them."""
    if delimiter == _SPACES:
        if '"' in text or ":" in text:
            return [quoted or plain for quoted, plain in _WORD.findall(text)]
        return text.split()
    if '"' not in text:
        return text.split(delimiter)
    cells, position = [], 0
    while position <= len(text):
        cell = _cell(delimiter).match(text, position)
        assert cell is not None
        quoted, unclosed, plain = cell.groups()
        if unclosed is not None or (plain and "\n" in plain):
            return None
        cells.append(plain if quoted is None else quoted.replace('""', '"'))
        position = cell.end() + 1
    return cells
