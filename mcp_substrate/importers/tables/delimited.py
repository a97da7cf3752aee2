"""CSV, TSV and whitespace tables: their delimiter, their header, and what is not a row."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, starmap
from typing import NamedTuple

from mcp_substrate.files import limits
from mcp_substrate.files.source import UNDECODED, Source
from mcp_substrate.importers.options import ImportOptions
from mcp_substrate.importers.tables import columns
from mcp_substrate.importers.tables.rows import SPACES, cells_of, split
from mcp_substrate.importers.tables.table import Record, Table, chunked
from mcp_substrate.model.errors import InvalidArgument
from mcp_substrate.store.neo4j.batching import batches

# In order of preference: the earlier ones are rarer inside values.
_DELIMITERS = {"tsv": "\t", "csv": ";|,", "whitespace": SPACES}
_SAMPLE_LINES = 500
_SAMPLE_CHARS = 2_000_000


class _TextRow(NamedTuple):
    line: int
    text: str
    cells: list[str] | None
    """None if a quote is never closed."""


def read(source: Source, encoding: str, options: ImportOptions) -> Table:
    filled = (line for line in source.lines(encoding) if line[1].strip())
    samples = batches(filled, _SAMPLE_LINES, chars=lambda x: len(x[1]), most_chars=_SAMPLE_CHARS)
    sample = next(samples, [])
    delimiter = _delimiter(sample, options)

    def rows_from(first: int, width: int) -> Iterator[tuple[int, str, list[str] | None]]:
        return split(islice(source.lines(encoding), first - 1, None), delimiter, width)

    format = next(name for name, some in _DELIMITERS.items() if delimiter in some)
    rows, numbers = _sampled(sample, delimiter), [number for number, _ in sample]
    table = _table(format, rows, numbers, rows_from, delimiter, encoding, options)
    table.delimiter = None if delimiter == SPACES else delimiter
    return table


def from_cells(
    format: str, cells: Callable[[], Iterator[tuple[int, list[str]]]], options: ImportOptions
) -> Table:
    """The table in numbered rows that are already split, as a sheet's are."""

    def rows_from(first: int, _: int = 0) -> Iterator[_TextRow]:
        return (_TextRow(line, "\t".join(row), row) for line, row in cells() if line >= first)

    rows = list(islice(rows_from(1), _SAMPLE_LINES))
    if not _usual_width(rows)[0]:
        raise InvalidArgument("No row has two or more cells, so this is not a table.")
    return _table(format, rows, [row.line for row in rows], rows_from, "\t", None, options)


def _table(
    format: str,
    rows: Sequence[_TextRow],
    sampled_lines: Sequence[int],
    rows_from: Callable[[int, int], Iterator[tuple[int, str, list[str] | None]]],
    delimiter: str,
    encoding: str | None,
    options: ImportOptions,
) -> Table:
    """`rows` is a sample, and `rows_from` gives all from a line on, once the width is known."""
    width = _usual_width(rows)[0]
    above = _header(rows, width, delimiter, options)
    if above:
        header, first = above.cells, above.line + 1
        assert header is not None
        width = len(header)
    else:
        header, wanted = None, len(columns.listed(options.column_list))
        if wanted < width and not any("".join((r.cells or [])[wanted:]).strip() for r in rows):
            width = wanted
        first = next((row.line for row in rows if _could_be_data(row, width)), 1)

    def records() -> Iterator[Record]:
        for line, text, cells in rows_from(first, width):
            if not text.isascii() and UNDECODED.search(text):
                yield line, 0, f"It holds bytes that are not {encoding}."
            elif cells is None:
                yield line, 0, "A quote is opened and never closed."
            elif cells == header or _is_filler(text, cells, width, delimiter):
                continue
            elif len(cells) == width:
                yield line, len(text), cells
            elif len(cells) > width and not _filled(cells[width:]):
                yield line, len(text), cells[:width]
            else:
                yield line, 0, f"It does not have the table's {width} cells, but {len(cells)}."

    skipped = sum(number < (above.line if above else first) for number in sampled_lines)
    return Table(
        format,
        width,
        header,
        lambda: chunked(records()),
        encoding=encoding,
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
    return marked and (delimiter == SPACES or len(cells) != width or text[1:2] == " ")


def _could_be_data(row: _TextRow, width: int) -> bool:
    cells = row.cells or ["", ""]
    if row.text[:2] in ("# ", "% ") or row.text.startswith("sep="):
        return False
    return row.cells is None or sum(bool(cell.strip()) for cell in cells) >= min(width, 2)


def _usual_width(rows: Sequence[_TextRow]) -> tuple[int, float]:
    """The commonest number of cells, and the share of the rows that have it."""
    body = [row for row in rows if row.text.lstrip()[:1] not in "#%"] or rows
    widths = Counter(len(row.cells) for row in body if row.cells and len(row.cells) > 1)
    width = max(widths, key=lambda n: (widths[n], n), default=0)
    return width, widths[width] / max(len(body), 1)


def _delimiter(sample: Sequence[tuple[int, str]], options: ImportOptions) -> str:
    if sample and (stated := re.fullmatch(r'"?sep=([\t;|,])"?', sample[0][1])):
        return stated[1]
    allowed = _DELIMITERS[options.format] if options.format else "".join(_DELIMITERS.values())
    wanted = len(columns.listed(options.column_list))

    def merit(delimiter: str) -> tuple[bool, bool, bool, float]:
        rows = _sampled(sample, delimiter)
        width, share = _usual_width(rows)
        named = options.header is not False and any(
            _names_columns(row, delimiter, width, options) for row in rows[:50]
        )
        # Values hold spaces so often that any other delimiter which most rows have comes first.
        explicit = delimiter != SPACES and share >= 0.5
        return named and delimiter != SPACES, explicit, width == wanted > 0, round(share, 1)

    best = max(allowed, key=merit)
    if best == "\t" and SPACES in allowed and _mixes_tabs_and_spaces(sample):
        best = SPACES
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


def _names_columns(
    row: _TextRow, delimiter: str, width: int, options: ImportOptions
) -> list[str] | None:
    """The row's cells, if it is a header. That may be written as a comment."""
    cells = row.cells or []
    numbered = delimiter != SPACES and cells[:1] == ["#"] and len(cells) == width
    if row.text.lstrip()[:1] in "#%" and not numbered:
        cells = cells_of(row.text.lstrip("#% \t"), delimiter) or []
        if len(cells) != width:
            return None
    cells = [cell.strip() for cell in cells]
    wide_enough = min(width, 3) <= len(cells) <= limits.COLUMNS
    return cells if wide_enough and columns.is_header(cells, options.column_list) else None


def _header(
    rows: Sequence[_TextRow], width: int, delimiter: str, options: ImportOptions
) -> _TextRow | None:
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
    if columns.listed(options.column_list):
        return None
    # A connection may lead to "entity" too, but without --columns its row has a time.
    worded = (row for row in whole[:2] if not any(c[:1].isdigit() for c in (row.cells or ())[2:3]))
    return next((row for row in worded if columns.names_entities(row.cells or (), None)), None)


def _words_above_numbers(rows: Sequence[_TextRow]) -> bool:
    """Whether the first row has a word wherever all the others start with a digit."""
    first, *others = ([cell.strip() for cell in row.cells or ()] for row in rows[:20])
    numeric = [n for n in range(len(first)) if all(row[n][:1].isdigit() for row in others)]
    return bool(others and numeric) and all(first[n][:1].isalpha() for n in numeric)


def _sampled(lines: Iterable[tuple[int, str]], delimiter: str) -> list[_TextRow]:
    rows = starmap(_TextRow, split(lines, delimiter))
    return [row for row in rows if row.cells is None or _filled(row.cells)]
