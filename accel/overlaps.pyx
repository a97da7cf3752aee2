# cython: boundscheck=False, wraparound=False, initializedcheck=False, cdivision=True
"""Range counting and listing: a query asks for a range of positions and a range of ranks."""

include "common.pxi"

cdef enum:
    BLOCK = 256


def count_before(
    const int64_t[::1] rank,       # in: (n_points,), a permutation
    const int64_t[::1] position,   # in: (n_queries,), 0 to n_points
    const int64_t[::1] order,      # in: (n_queries,), sorts `position`
    const int64_t[::1] rank_low,   # in: (n_queries,)
    const int64_t[::1] rank_high,  # in: (n_queries,), exclusive, at least rank_low
    int64_t[::1] counts,           # out: (n_queries,)
    const uint8_t[::1] stop,
):
    """Count each query's points before `position`, sweeping them into a Fenwick tree."""
    cdef int32_t[::1] tree = np.zeros(rank.shape[0] + 1, np.int32)
    cdef Py_ssize_t n_swept = 0, i, query, at
    with nogil:
        for i in range(order.shape[0]):
            if stopped(&stop[0]):
                break
            query = order[i]
            while n_swept < position[query]:
                at = rank[n_swept] + 1
                while at < tree.shape[0]:
                    tree[at] += 1
                    at += at & -at
                n_swept += 1
            counts[query] = below(&tree[0], rank_high[query]) - below(&tree[0], rank_low[query])


cdef inline int64_t below(const int32_t* tree, int64_t rank) noexcept nogil:
    cdef int64_t count = 0
    while rank:
        count += tree[rank]
        rank &= rank - 1
    return count


def list_points(
    const int64_t[::1] rank,       # in: (n_points,), not empty
    const int64_t[::1] point_row,  # in: (n_points,)
    const int64_t[::1] query_row,  # in: (n_queries,); a row is never paired with itself
    const int64_t[::1] begin,      # in: (n_queries,)
    const int64_t[::1] end,        # in: (n_queries,), exclusive
    const int64_t[::1] rank_low,   # in: (n_queries,)
    const int64_t[::1] rank_high,  # in: (n_queries,), exclusive
    int64_t skip,
    int64_t[:, ::1] pairs,         # out: (n_pairs, 2), no more than remain after `skip`
    const uint8_t[::1] stop,
):
    """Fill `pairs` with (query_row, point_row), by query and then by position."""
    blocks = np.arange(0, rank.shape[0], BLOCK)
    cdef int64_t[::1] least = np.minimum.reduceat(rank, blocks)
    cdef int64_t[::1] most = np.maximum.reduceat(rank, blocks)
    cdef Py_ssize_t n_listed = 0, query, at, block
    with nogil:
        for query in range(query_row.shape[0]):
            at = begin[query]
            while at < end[query] and n_listed < pairs.shape[0] and not stopped(&stop[0]):
                block = at // BLOCK
                if most[block] < rank_low[query] or least[block] >= rank_high[query]:
                    at = (block + 1) * BLOCK
                    continue
                if rank_low[query] <= rank[at] < rank_high[query]:
                    if point_row[at] != query_row[query]:
                        if skip:
                            skip -= 1
                        else:
                            pairs[n_listed, 0] = query_row[query]
                            pairs[n_listed, 1] = point_row[at]
                            n_listed += 1
                at += 1
