# cython: boundscheck=False, wraparound=False, initializedcheck=False, cdivision=True
"""Reductions by group in one pass, without sorting. A row whose group is negative is skipped."""

include "common.pxi"


def count(
    const int32_t[::1] group,  # in: (n_rows,)
    int64_t[::1] counts,       # out: (n_groups,), zeroed
    const uint8_t[::1] stop,
):
    cdef Py_ssize_t row
    with nogil:
        for row in range(group.shape[0]):
            if stopped(&stop[0]):
                break
            if group[row] >= 0:
                counts[group[row]] += 1


def count_distinct(
    const int64_t[::1] offsets,  # in: (n_groups + 1,), from adjacency.by_key
    const int32_t[::1] rows,     # in: from adjacency.by_key
    const int32_t[::1] value,    # in: (n_rows,), below n_values; a negative one is skipped
    Py_ssize_t n_values,
    int64_t[::1] counts,         # out: (n_groups,), zeroed
    const uint8_t[::1] stop,
):
    cdef int32_t[::1] seen_in = np.full(n_values, -1, np.int32)
    cdef Py_ssize_t g, i
    cdef int32_t v
    with nogil:
        for g in range(counts.shape[0]):
            if stopped(&stop[0]):
                break
            for i in range(offsets[g], offsets[g + 1]):
                v = value[rows[i]]
                if v >= 0:
                    counts[g] += seen_in[v] != g
                    seen_in[v] = <int32_t>g


def summarize_integers(
    const int32_t[::1] group,  # in: (n_rows,)
    const int64_t[::1] value,  # in: (n_rows,); INT64_MIN and INT64_MAX are skipped
    int64_t[::1] counts,       # out: (n_groups,), zeroed
    int64_t[::1] least,        # out: (n_groups,), filled with INT64_MAX
    int64_t[::1] most,         # out: (n_groups,), filled with INT64_MIN
    int64_t[::1] sum_high,     # out: (n_groups,), zeroed; the sum is sum_high * 2**32 + sum_low
    int64_t[::1] sum_low,      # out: (n_groups,), zeroed
    const uint8_t[::1] stop,
):
    """The sum is kept in halves because a few thousand times in microseconds overflow 64 bits."""
    cdef Py_ssize_t row
    cdef int32_t g
    cdef int64_t v
    with nogil:
        for row in range(group.shape[0]):
            if stopped(&stop[0]):
                break
            g, v = group[row], value[row]
            if g >= 0 and v != INT64_MIN and v != INT64_MAX:
                counts[g] += 1
                least[g], most[g] = min(least[g], v), max(most[g], v)
                sum_high[g] += v >> 32
                sum_low[g] += v & 0xFFFFFFFFLL


def summarize_floats(
    const int32_t[::1] group,  # in: (n_rows,)
    const double[::1] value,   # in: (n_rows,); NaN is skipped
    int64_t[::1] counts,       # out: (n_groups,), zeroed
    double[::1] least,         # out: (n_groups,), filled with inf
    double[::1] most,          # out: (n_groups,), filled with -inf
    double[::1] sums,          # out: (n_groups,), zeroed
    const uint8_t[::1] stop,
):
    cdef Py_ssize_t row
    cdef int32_t g
    cdef double v
    with nogil:
        for row in range(group.shape[0]):
            if stopped(&stop[0]):
                break
            g, v = group[row], value[row]
            if g >= 0 and v == v:
                counts[g] += 1
                least[g], most[g] = min(least[g], v), max(most[g], v)
                sums[g] += v


def max_gap(
    const int32_t[::1] group,  # in: (n_rows,)
    const int64_t[::1] time,   # in: (n_rows,), ascending
    int64_t[::1] longest,      # out: (n_groups,), filled with -1
    const uint8_t[::1] stop,
):
    cdef int64_t[::1] previous = np.full(longest.shape[0], INT64_MIN, np.int64)
    cdef Py_ssize_t row
    cdef int32_t g
    with nogil:
        for row in range(group.shape[0]):
            if stopped(&stop[0]):
                break
            g = group[row]
            if g >= 0:
                if previous[g] != INT64_MIN:
                    longest[g] = max(longest[g], time[row] - previous[g])
                previous[g] = time[row]


def max_in_window(
    const int32_t[::1] group,  # in: (n_rows,)
    const int64_t[::1] time,   # in: (n_rows,), ascending
    int64_t span,              # at least 1
    int64_t[::1] most,         # out: (n_groups,), zeroed
    const uint8_t[::1] stop,
):
    cdef int64_t[::1] inside = np.zeros(most.shape[0], np.int64)
    cdef Py_ssize_t row, oldest = 0
    cdef int32_t g
    with nogil:
        for row in range(group.shape[0]):
            if stopped(&stop[0]):
                break
            while time[row] - time[oldest] >= span:
                if group[oldest] >= 0:
                    inside[group[oldest]] -= 1
                oldest += 1
            g = group[row]
            if g >= 0:
                inside[g] += 1
                most[g] = max(most[g], inside[g])


def max_session_span(
    const int32_t[::1] group,  # in: (n_rows,)
    const int64_t[::1] time,   # in: (n_rows,), ascending
    int64_t gap,
    int64_t[::1] longest,      # out: (n_groups,), filled with -1
    const uint8_t[::1] stop,
):
    cdef int64_t[::1] previous = np.full(longest.shape[0], INT64_MIN, np.int64)
    cdef int64_t[::1] began = np.empty(longest.shape[0], np.int64)
    cdef Py_ssize_t row
    cdef int32_t g
    with nogil:
        for row in range(group.shape[0]):
            if stopped(&stop[0]):
                break
            g = group[row]
            if g >= 0:
                if previous[g] < time[row] - gap:
                    began[g] = time[row]
                previous[g] = time[row]
                longest[g] = max(longest[g], time[row] - began[g])
