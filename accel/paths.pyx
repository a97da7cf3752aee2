# cython: boundscheck=False, wraparound=False, initializedcheck=False, cdivision=True
"""The k best node-simple paths, by branch and bound over one number of hops after another.

The search looks for the latest departure or the least duration. With `backward` it runs from the
target with time mirrored (t becomes ~t), where the latest departure is the earliest arrival.

Along fixed edges, with `step` the least time between crossings, crossing i is possible over one
interval [low_i, high_i]. The latest departure is min(high_i - i * step), and the least duration
is the larger of (hops - 1) * step and the last low less that departure.
"""

include "common.pxi"

cdef int64_t NO_WAY = INT64_MIN // 2


@cython.final
cdef class PathSearch:
    cdef const int32_t[::1] tail, head, edges
    cdef const int64_t[::1] first, last, offsets
    cdef const uint8_t[::1] lasting
    cdef Py_ssize_t begin, end
    cdef bint backward, fastest
    cdef int32_t goal
    cdef int64_t low, high, step, max_wait
    cdef const uint8_t* stop

    # leave_by[r, v]: the last instant to leave v and reach the goal in exactly r hops, by a walk
    # that ignores the waiting limit and avoids the first `bound_depth` hops of the current path.
    cdef int64_t[:, ::1] leave_by
    cdef Py_ssize_t bound_depth, n_hops
    cdef int64_t work
    cdef uint8_t[::1] on_path
    cdef int32_t[::1] path

    cdef int32_t[:, ::1] best
    cdef int64_t[::1] costs
    cdef Py_ssize_t n_found, n_settled
    cdef int64_t cost_to_beat

    cdef inline int64_t opens(self, Py_ssize_t e) noexcept nogil:
        return ~self.last[e] if self.backward else self.first[e]

    cdef inline int64_t closes(self, Py_ssize_t e) noexcept nogil:
        return ~self.first[e] if self.backward else self.last[e]

    cdef void run(self, int32_t origin, bint fewest_hops) noexcept nogil:
        cdef Py_ssize_t n_hops
        self.on_path[origin] = True
        self.leave_by[0, :] = NO_WAY
        self.leave_by[0, self.goal] = self.high + self.step
        for n_hops in range(1, self.path.shape[0] + 1):
            if stopped(self.stop) or (n_hops > 1 and not self.bound(n_hops - 1)):
                return
            self.n_hops = n_hops
            self.extend(0, origin, self.low, self.high, self.high)
            if fewest_hops:
                self.n_settled = self.n_found
                if self.n_found == self.costs.shape[0]:
                    return

    cdef bint bound(self, Py_ssize_t n_hops) noexcept nogil:
        """Fill one row of `leave_by` from the row before it; false if no node has a way."""
        cdef int64_t* row = &self.leave_by[n_hops, 0]
        cdef const int64_t* onward = &self.leave_by[n_hops - 1, 0]
        cdef Py_ssize_t e
        cdef int32_t u
        cdef int64_t instant
        cdef bint any_way = False
        self.leave_by[n_hops, :] = NO_WAY
        for e in range(self.begin, self.end):
            u = self.tail[e]
            instant = min(self.closes(e), onward[self.head[e]] - self.step)
            if (instant >= max(self.opens(e), self.low)) & (instant > row[u]):
                if u != self.goal and u != self.head[e] and not self.on_path[u]:
                    row[u] = instant
                    any_way = True
        return any_way

    cdef void extend(
        self, Py_ssize_t depth, int32_t node, int64_t ready, int64_t limit, int64_t departure
    ) noexcept nogil:
        """Try each edge out of `node` that can be crossed in [ready, limit]."""
        cdef Py_ssize_t remaining = self.n_hops - depth - 1
        cdef Py_ssize_t begin = self.offsets[node], end = self.offsets[node + 1], i
        cdef int64_t useful = limit, work_before = self.work, low, high, leaves, cost
        cdef int32_t e, v
        if begin == end:
            return
        if self.fastest and self.cost_to_beat != INT64_MAX:
            useful = min(limit, departure + self.cost_to_beat)
        low, high = (~useful, ~ready) if self.backward else (ready, useful)
        end = first_at_or_after(&self.edges[0], begin, end, &self.first[0], high + 1)
        if not self.lasting[node]:
            begin = first_at_or_after(&self.edges[0], begin, end, &self.first[0], low)
        self.work += end - begin

        for i in range(end - begin):
            if stopped(self.stop):
                return
            # Latest first in the search's own time, so that the best departures come first.
            e = self.edges[begin + i if self.backward else end - 1 - i]
            v = self.head[e]
            low = max(self.opens(e), ready)
            high = min(self.closes(e), limit, self.leave_by[remaining, v] - self.step)
            if low > high or self.on_path[v]:
                continue
            leaves = min(departure, high - depth * self.step)
            cost = -leaves
            if self.fastest:
                cost = max((self.n_hops - 1) * self.step, low + remaining * self.step - leaves)
            if cost >= self.cost_to_beat:
                continue
            self.path[depth] = e
            if remaining == 0:
                self.keep(cost)
                continue
            self.on_path[v] = True
            self.extend(depth + 1, v, low + self.step, min(high + self.max_wait, self.high), leaves)
            self.on_path[v] = False
            self.refresh_bounds(depth, self.work - work_before)

    cdef inline void refresh_bounds(self, Py_ssize_t depth, int64_t spent) noexcept nogil:
        """Fit `leave_by` to the current path, if it must be or the work spent below pays for it.

        Without this, a search that has passed the only way to the goal would still try every path
        through whatever lies behind it, as each could be completed to a walk.
        """
        cdef Py_ssize_t remaining = self.n_hops - depth - 1, n_hops
        cdef int64_t price = remaining * (self.end - self.begin + self.on_path.shape[0])
        if self.bound_depth > depth or (self.bound_depth < depth and spent > price):
            self.bound_depth = depth
            for n_hops in range(1, remaining + 1):
                if not stopped(self.stop):
                    self.bound(n_hops)

    cdef void keep(self, int64_t cost) noexcept nogil:
        """Insert the current path after those that are as good."""
        cdef Py_ssize_t k = self.costs.shape[0], place, hop
        self.n_found = min(self.n_found + 1, k)
        place = self.n_found - 1
        while place > self.n_settled and self.costs[place - 1] > cost:
            self.costs[place] = self.costs[place - 1]
            for hop in range(self.n_hops):
                self.best[place, hop] = self.best[place - 1, hop]
            place -= 1
        self.costs[place] = cost
        for hop in range(self.n_hops):
            self.best[place, hop] = self.path[hop]
        if self.n_found == k:
            self.cost_to_beat = self.costs[k - 1]


def best_paths(
    const int32_t[::1] tail,     # in: (n_edges,), the end that the search leaves from
    const int32_t[::1] head,     # in: (n_edges,)
    const int64_t[::1] first,    # in: (n_edges,), ascending, never mirrored
    const int64_t[::1] last,     # in: (n_edges,), inclusive, never mirrored
    const int64_t[::1] offsets,  # in: (n_nodes + 1,), into `edges`
    const int32_t[::1] edges,    # in: (n_edges,), grouped by tail
    const uint8_t[::1] lasting,  # in: (n_nodes,), whether a node has any edge that is no event
    Py_ssize_t begin,            # no edge outside [begin, end) meets the window
    Py_ssize_t end,
    int32_t origin,
    int32_t goal,
    int64_t low,                 # the window in the search's own time, inclusive, within +-2**61
    int64_t high,
    bint strict,
    int64_t max_wait,            # 0 to 2**62; with `strict` and more than one hop, at least 1
    bint backward,
    bint fastest,
    bint fewest_hops,            # rank by hops before cost, not after
    int32_t[:, ::1] best,        # out: (k, max_hops), filled with -1; edges in search order
    const uint8_t[::1] stop,
):
    """Write the best paths to `best`, best first, and return how many there are."""
    cdef PathSearch search = PathSearch()
    search.tail, search.head, search.first, search.last = tail, head, first, last
    search.offsets, search.edges, search.lasting = offsets, edges, lasting
    search.begin, search.end, search.goal = begin, end, goal
    search.low, search.high, search.step, search.max_wait = low, high, strict, max_wait
    search.backward, search.fastest, search.stop = backward, fastest, &stop[0]
    search.leave_by = np.empty((best.shape[1], lasting.shape[0]), np.int64)
    search.on_path = np.zeros(lasting.shape[0], np.uint8)
    search.path = np.empty(best.shape[1], np.int32)
    search.best = best
    search.costs = np.empty(best.shape[0], np.int64)
    search.cost_to_beat = INT64_MAX
    with nogil:
        search.run(origin, fewest_hops)
    return search.n_found
