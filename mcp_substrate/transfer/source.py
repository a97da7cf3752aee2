"""A file to import: its digest, its compression and its encoding."""

import bz2
import codecs
import gzip
import hashlib
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from mcp_substrate.model.errors import InvalidArgument, NotFound

_BLOCK = 1 << 20
_LONGEST_LINE = 16 << 20
MOST_WHOLE_CHARS = 256 << 20
"""Of a file that must be in memory all at once."""

_COMPRESSIONS: dict[str, tuple[bytes, Callable[..., Any]]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh\d1AY&SY", bz2.open),
    "xz": (rb"\xfd7zXZ\x00", lzma.open),
}
# Files that were joined end to end have a byte-order mark in the middle.
_MARK = "\ufeff"
# UTF-32 first, because its mark begins with that of UTF-16.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
UNDECODED = re.compile("[\ud800-\udfff]")
"""What stands in the text for bytes that are not of its encoding."""

_DECODED = re.compile("[\x80-\ud7ff\ue000-\U0010ffff]")
# In Windows-1252 text accented letters come singly or in pairs, and signs stay outside words.
_NOT_WESTERN = re.compile(
    r"[À-ÿ]{3}|[\x80-\U0010ffff]{4}|[a-zà-ÿ][À-ÖØ-ÞŠŒŽŸ]|[¤¦¨¬¯¸¶ƒˆ˜†‡‰\ufffd]"
    r"|[¢£¥§±²³¹¼½¾÷][A-Za-zÀ-ÿ]|[A-Za-zÀ-ÿ][¡¿¹][A-Za-zÀ-ÿ]|[A-Za-z][‚„‹][a-z]"
    # What Central European and Turkish letters look like in it.
    r"|ø[áéíì]|[ìù][a-z]|[ýþðÝÞÐ]|œ[æcln]|[a-z]ñ(?![aeiouáéíóú])"
)
_COMMON_ENCODINGS = "cp1250 cp1251 cp1253 cp1254 cp1255 cp1256 cp932 gb18030 big5 cp949 mac_roman"


def check_whole(chars: int, name: str) -> None:
    """Call it as a file that is read whole grows in memory."""
    if chars > MOST_WHOLE_CHARS:
        raise InvalidArgument(
            f"{name!r} holds over {MOST_WHOLE_CHARS:,} characters, the most that are read at once. "
            "Split it and import the parts. A table with a row on each line may be of any size: "
            "give its --format."
        )


def read_whole(file: IO[str], name: str) -> str:
    blocks, length = [], 0
    while block := file.read(_BLOCK):
        blocks.append(block)
        check_whole(length := length + len(block), name)
    return "".join(blocks)


@contextmanager
def looking() -> Iterator[None]:
    """Explains a path that cannot even be looked at."""
    try:
        yield
    except OSError as error:
        raise InvalidArgument(
            f"Cannot read {error.filename!r} ({error.strerror}). Check the path and its "
            "permissions."
        ) from None


class Source:
    """A file that can be read several times."""

    def __init__(self, path: Path) -> None:
        with looking():
            exists, is_file = path.exists(), path.is_file()
        if not exists:
            raise NotFound(f"There is no file {str(path)!r}. Check the path.")
        if not is_file:
            raise InvalidArgument(
                f"{str(path)!r} is not a plain file. Save it as one: it is read more than once."
            )
        self.path = path
        self.compression: str | None = None
        self._stamp = self._stat()
        with self.open() as file:
            start = file.read(16)
            file.seek(0)
            self.digest = hashlib.file_digest(file, "sha256").hexdigest()
        fitting = (name for name, (magic, _) in _COMPRESSIONS.items() if re.match(magic, start))
        self.compression = next(fitting, None)
        with self.open() as file:
            self.head = file.read(4096)

    def _stat(self) -> tuple[int, int] | None:
        if not self.path.exists():
            return None
        status = self.path.stat()
        return status.st_size, status.st_mtime_ns

    def check_unchanged(self) -> None:
        if self._stat() != self._stamp:
            raise InvalidArgument(
                f"{self.path.name!r} changed while it was being read. Import a copy of it."
            )

    @contextmanager
    def open(self) -> Iterator[io.BufferedReader]:
        """The content, uncompressed."""
        opener = _COMPRESSIONS[self.compression][1] if self.compression else open
        try:
            with opener(self.path, "rb") as file:
                yield file
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise InvalidArgument(
                f"{self.path.name!r} cannot be read ({error}). Check that it is whole and readable."
            ) from None

    def lines(self, encoding: str, *, may_be_whole: bool = False) -> Iterator[tuple[int, str]]:
        """Each line with its number, without its line end. A document `may_be_whole` on one."""
        number, length = 1, 0
        unended: list[str] = []
        with self._decoded(encoding) as file:
            while block := file.read(_BLOCK):
                *lines, rest = block.replace(_MARK, "").split("\n")
                if lines:
                    lines[0] = "".join([*unended, lines[0]])
                    yield from enumerate(lines, number)
                    number, length, unended = number + len(lines), 0, []
                unended.append(rest)
                check_whole(length := length + len(rest), self.path.name)
                if length > _LONGEST_LINE and not may_be_whole:
                    raise InvalidArgument(
                        f"Line {number} is over 16 MB long. Put one row on each line."
                    )
        if rest := "".join(unended).rstrip("\x1a"):
            yield number, rest

    def text(self, encoding: str) -> str:
        """All of it, with plain line ends."""
        with self._decoded(encoding) as file:
            text = read_whole(file, self.path.name)
        return text.replace(_MARK, "").rstrip("\x1a").removesuffix("\n")

    @contextmanager
    def _decoded(self, encoding: str) -> Iterator[IO[str]]:
        with self.open() as file:
            try:
                yield io.TextIOWrapper(file, encoding, "surrogateescape")
            except UnicodeError:
                raise InvalidArgument(
                    f"The text is cut short, or is not {encoding}. Check the file and --encoding."
                ) from None

    def encoding(self, given: str | None) -> str:
        """The encoding of the text. If the bytes do not show it, it must be `given`."""
        if given:
            try:
                io.TextIOWrapper(io.BytesIO(), given)
            except LookupError:
                raise InvalidArgument(
                    f"{given!r} is not an encoding. Give one like utf-8, cp1252 or shift_jis."
                ) from None
            return codecs.lookup(given).name
        for mark, name in _MARKS.items():
            if self.head.startswith(mark):
                return name
        even, odd = self.head[0::2].count(0), self.head[1::2].count(0)
        if max(even, odd) > len(self.head) / 4 > 4 * min(even, odd):
            return "utf-16-le" if odd > even else "utf-16-be"
        if even + odd > len(self.head) / 10:
            raise InvalidArgument(
                f"{self.path.name!r} is neither text nor Parquet. Save the table as CSV."
            )
        sample = self._not_utf8
        return _legacy_encoding(sample) if sample else "utf-8"

    @cached_property
    def _not_utf8(self) -> bytes:
        """Lines that show another encoding; nothing if the file is UTF-8 but for some damage."""
        sound, faulty = 0, []
        for _, line in self.lines("utf-8", may_be_whole=True):
            if line.isascii():
                continue
            if UNDECODED.search(line):
                faulty.append(line[:2000])
            else:
                sound += bool(_DECODED.search(line))
            if sound + len(faulty) >= 1000:
                break
        return b"" if sound >= len(faulty) else "\n".join(faulty).encode(errors="surrogateescape")


def _legacy_encoding(sample: bytes) -> str:
    if not _NOT_WESTERN.search(sample.decode("cp1252", "replace")):
        return "cp1252"
    from charset_normalizer import from_bytes

    matches = list(from_bytes(sample, cp_isolation=["cp1252", *_COMMON_ENCODINGS.split()]))
    # A few words fit many encodings equally well.
    enough = sum(byte > 127 for byte in sample) >= 200
    if enough and matches and matches[0].coherence > 0.2:
        return matches[0].encoding
    likely = ", ".join(match.encoding for match in matches[:3]) or "cp1252"
    raise InvalidArgument(
        f"The file is not UTF-8, and its text does not show which encoding it is (perhaps "
        f"{likely}). Give --encoding, and check the names with --dry-run."
    )
