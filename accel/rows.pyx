# cython: boundscheck=False, wraparound=False, initializedcheck=False, cdivision=True
"""Columns as the Python objects of a reply. For a long reply this outweighs finding the answer."""

from cpython.unicode cimport PyUnicode_DecodeASCII
from libc.stdint cimport int64_t
from libc.string cimport memcpy

cdef int64_t SECOND = 1_000_000
cdef int64_t DAY = 86_400 * SECOND
cdef int64_t FIRST = -719_162 * DAY  # 1 January of the year 1
cdef int64_t END = 2_932_897 * DAY   # 1 January 10000


def iso_times(const int64_t[:] instants):
    """Each as `datetime.isoformat` writes it in UTC; None if it is outside the years 1 to 9999."""
    cdef char text[32]
    cdef Py_ssize_t i, length
    cdef int64_t instant, day, written_day = -1
    cdef unsigned int second, fraction
    cdef list texts = []
    memcpy(text, b"0000-00-00T00:00:00", 19)
    for i in range(instants.shape[0]):
        instant = instants[i]
        if not FIRST <= instant < END:
            texts.append(None)
            continue
        instant -= FIRST
        day, second, fraction = instant // DAY, instant % DAY // SECOND, instant % SECOND
        if day != written_day:
            put_date(text, day)
            written_day = day
        put(text + 11, 2, second // 3600)
        put(text + 14, 2, second // 60 % 60)
        put(text + 17, 2, second % 60)
        length = 19
        if fraction:
            text[19] = b"."
            put(text + 20, 6, fraction)
            length = 26
        memcpy(text + length, b"+00:00", 6)
        texts.append(PyUnicode_DecodeASCII(text, length + 6, NULL))
    return texts


def records(dict columns):
    """A dict for each row of these lists, which are of one length."""
    cdef dict blank = dict.fromkeys(columns), record
    cdef list column, found = [blank.copy() for _ in next(iter(columns.values()))]
    for key, column in columns.items():
        if len(column) != len(found):
            raise ValueError(f"{key} must have {len(found)} rows, not {len(column)}.")
        for i in range(len(column)):
            record = found[i]
            record[key] = column[i]
    return found


cdef inline void put(char* text, int width, unsigned int number) noexcept:
    while width:
        width -= 1
        text[width] = 48 + number % 10
        number //= 10


cdef void put_date(char* text, unsigned int day) noexcept:
    """Of a day counted from FIRST. Years are taken to start in March, so leap days come last."""
    day += 306
    cdef unsigned int century = (4 * day + 3) // 146_097
    day -= 146_097 * century // 4
    cdef unsigned int year = (4 * day + 3) // 1_461
    day -= 1_461 * year // 4
    cdef unsigned int month = (5 * day + 2) // 153
    put(text, 4, 100 * century + year + (month >= 10))
    put(text + 5, 2, (month + 2) % 12 + 1)
    put(text + 8, 2, day - (153 * month + 2) // 5 + 1)
