# cython: boundscheck=False, wraparound=False, initializedcheck=False, cdivision=True
"""Counting sorts that index edges by node. They are stable, so time order survives in each list."""

include "common.pxi"


def by_key(
    const int32_t[::1] key,  # in: (n_rows,); a negative key leaves its row out
    int64_t[::1] offsets,    # out: (n_keys + 1,), zeroed
    int32_t[::1] rows,       # out: (n_rows,)
    const uint8_t[::1] stop,
):
    """List the rows of key k in rows[offsets[k]:offsets[k + 1]]. O(n_rows + n_keys)."""
    cdef int64_t[::1] cursor = np.empty(offsets.shape[0], np.int64)
    cdef Py_ssize_t row
    with nogil:
        for row in range(key.shape[0]):
            if key[row] >= 0:
                offsets[key[row] + 1] += 1
        accumulate(offsets, cursor)
        for row in range(key.shape[0]):
            if stopped(&stop[0]):
                break
            if key[row] >= 0:
                rows[cursor[key[row]]] = <int32_t>row
                cursor[key[row]] += 1


def by_either_end(
    const int32_t[::1] source,  # in: (n_edges,)
    const int32_t[::1] target,  # in: (n_edges,)
    int64_t[::1] offsets,       # out: (n_nodes + 1,), zeroed
    int32_t[::1] edges,         # out: (2 * n_edges,)
    const uint8_t[::1] stop,
):
    """List each edge under both of its ends, leaving out self-loops."""
    cdef int64_t[::1] cursor = np.empty(offsets.shape[0], np.int64)
    cdef Py_ssize_t e
    with nogil:
        for e in range(source.shape[0]):
            if source[e] != target[e]:
                offsets[source[e] + 1] += 1
                offsets[target[e] + 1] += 1
        accumulate(offsets, cursor)
        for e in range(source.shape[0]):
            if stopped(&stop[0]):
                break
            if source[e] != target[e]:
                edges[cursor[source[e]]] = <int32_t>e
                cursor[source[e]] += 1
                edges[cursor[target[e]]] = <int32_t>e
                cursor[target[e]] += 1


def by_pair(
    const int32_t[::1] source,    # in: (n_edges,)
    const int32_t[::1] target,    # in: (n_edges,)
    const int64_t[::1] offsets,   # in: from by_either_end
    const int32_t[::1] incident,  # in: from by_either_end
    int64_t[::1] node_pairs,      # out: (n_nodes + 1,), offsets into `partner`
    int32_t[::1] partner,         # out: (n_edges,), of which n_pairs are used
    int32_t[::1] pair_edges,      # out: (n_edges + 1,), offsets into `edges`
    int32_t[::1] edges,           # out: (n_edges,)
    const uint8_t[::1] stop,
):
    """Group edges by unordered pair of nodes and return n_pairs.

    A pair is listed under its less busy node only. So each triangle is met once, and no list of
    partners is longer than about the square root of 2 * n_edges.
    """
    cdef Py_ssize_t n_nodes = offsets.shape[0] - 1, n_pairs = 0, e, i
    cdef int64_t[::1] begin = np.zeros(n_nodes + 1, np.int64)
    cdef int64_t[::1] cursor = np.empty(n_nodes + 1, np.int64)
    cdef int32_t u, v
    with nogil:
        for e in range(source.shape[0]):
            u, v = source[e], target[e]
            if u != v:
                begin[(u if less_busy(&offsets[0], u, v) else v) + 1] += 1
        accumulate(begin, cursor)
        # `partner` first holds one entry for each edge, and is then compacted in place.
        for v in range(n_nodes):
            if stopped(&stop[0]):
                break
            for i in range(offsets[v], offsets[v + 1]):
                e = incident[i]
                u = source[e] ^ target[e] ^ v
                if less_busy(&offsets[0], u, v):
                    edges[cursor[u]] = <int32_t>e
                    partner[cursor[u]] = v
                    cursor[u] += 1
        for u in range(n_nodes):
            node_pairs[u] = n_pairs
            v = -1
            for i in range(begin[u], cursor[u]):
                if partner[i] != v:
                    v = partner[i]
                    partner[n_pairs] = v
                    pair_edges[n_pairs] = <int32_t>i
                    n_pairs += 1
        node_pairs[n_nodes] = n_pairs
        pair_edges[n_pairs] = <int32_t>begin[n_nodes]
    return n_pairs


cdef inline bint less_busy(const int64_t* offsets, int32_t u, int32_t v) noexcept nogil:
    cdef int64_t excess = (offsets[u + 1] - offsets[u]) - (offsets[v + 1] - offsets[v])
    return (excess < 0) | ((excess == 0) & (u < v))


cdef void accumulate(int64_t[::1] offsets, int64_t[::1] cursor) noexcept nogil:
    """Turn sizes, stored one place to the right, into offsets, and copy them to `cursor`."""
    cdef Py_ssize_t k
    for k in range(offsets.shape[0] - 1):
        cursor[k] = offsets[k]
        offsets[k + 1] += offsets[k]
