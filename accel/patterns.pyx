# cython: boundscheck=False, wraparound=False, initializedcheck=False, cdivision=True
"""Any connected pattern of events, by backtracking from each candidate for its first edge."""

include "common.pxi"

cdef enum:
    MAX_EDGES = 6
    UNBOUND = -1

# The columns of a plan, which has one row for each pattern edge in the order they are matched.
cdef enum:
    PLACE    # the edge's place in time order
    TAIL     # its variables; after the first row, at least one of them is bound
    HEAD
    EARLIER  # the nearest places already matched on either side; LATER is -1 if there is none
    LATER


@cython.final
cdef class Matcher:
    cdef const int32_t[::1] source, target, kind, incident
    cdef const int64_t[::1] time, offsets
    cdef const int32_t[:, ::1] plan
    cdef const uint8_t[:, ::1] allowed
    cdef int32_t[:, ::1] instances
    cdef bint typed, strict, in_order
    cdef const uint8_t* stop

    cdef int32_t node[MAX_EDGES + 1]
    cdef int32_t chosen[MAX_EDGES]
    cdef Py_ssize_t n_edges, horizon, n_kept
    cdef uint64_t total

    cdef void run(self, Py_ssize_t begin, Py_ssize_t end, int64_t delta) noexcept nogil:
        cdef Py_ssize_t n_events = self.time.shape[0], e, variable
        for variable in range(MAX_EDGES + 1):
            self.node[variable] = UNBOUND
        self.horizon = begin
        for e in range(begin, end):
            if stopped(self.stop) or self.full():
                return
            while self.horizon < n_events and self.time[self.horizon] <= self.time[e] + delta:
                self.horizon += 1
            if self.source[e] != self.target[e] and self.permits(0, e):
                self.node[self.plan[0, TAIL]] = self.source[e]
                self.node[self.plan[0, HEAD]] = self.target[e]
                self.chosen[0] = <int32_t>e
                self.match(1)

    cdef inline bint full(self) noexcept nogil:
        return 0 < self.n_kept == self.instances.shape[0]

    cdef inline bint permits(self, Py_ssize_t place, Py_ssize_t e) noexcept nogil:
        return not self.typed or self.allowed[place, self.kind[e]]

    cdef inline bint fits(self, int32_t bound, int32_t candidate) noexcept nogil:
        """Whether a variable whose node is `bound` can stand for `candidate`."""
        cdef Py_ssize_t variable
        if bound != UNBOUND:
            return bound == candidate
        for variable in range(self.n_edges + 1):
            if self.node[variable] == candidate:
                return False
        return True

    cdef inline int64_t degree(self, int32_t node) noexcept nogil:
        return INT64_MAX if node == UNBOUND else self.offsets[node + 1] - self.offsets[node]

    cdef void match(self, Py_ssize_t depth) noexcept nogil:
        cdef const int32_t* row = &self.plan[depth, 0]
        cdef int32_t u = self.node[row[TAIL]], v = self.node[row[HEAD]], e
        cdef int32_t anchor = u if self.degree(u) <= self.degree(v) else v
        cdef int32_t earlier = self.chosen[row[EARLIER]]
        cdef Py_ssize_t later = self.horizon if row[LATER] < 0 else self.chosen[row[LATER]]
        cdef Py_ssize_t begin = self.offsets[anchor], end = self.offsets[anchor + 1], i
        cdef Py_ssize_t size = end - begin, half
        # Written without a branch on the comparison, which could never be predicted.
        while size > 1:
            half = size // 2
            begin += half * (self.incident[begin + half - 1] <= earlier)
            size -= half
        begin += self.incident[begin] <= earlier

        for i in range(begin, end):
            e = self.incident[i]
            if e >= later or stopped(self.stop) or (self.in_order and self.full()):
                return
            if not (self.fits(u, self.source[e]) and self.fits(v, self.target[e])):
                continue
            if not self.permits(row[PLACE], e):
                continue
            if self.strict and (
                self.time[e] == self.time[earlier]
                or (row[LATER] >= 0 and self.time[e] == self.time[later])
            ):
                continue
            self.chosen[row[PLACE]] = e
            if depth + 1 < self.n_edges:
                self.node[row[TAIL]], self.node[row[HEAD]] = self.source[e], self.target[e]
                self.match(depth + 1)
                self.node[row[TAIL]], self.node[row[HEAD]] = u, v
            elif self.instances.shape[0]:
                self.keep()
            else:
                self.total += 1

    cdef bint precedes(self, Py_ssize_t kept) noexcept nogil:
        cdef Py_ssize_t place
        for place in range(self.n_edges):
            if self.chosen[place] != self.instances[kept, place]:
                return self.chosen[place] < self.instances[kept, place]
        return False

    cdef void keep(self) noexcept nogil:
        """Insert the match in order: a plan that leaves time order finds matches out of order."""
        cdef Py_ssize_t at, place
        if not self.full():
            self.n_kept += 1
        elif not self.precedes(self.n_kept - 1):
            return
        at = self.n_kept - 1
        while at and self.precedes(at - 1):
            for place in range(self.n_edges):
                self.instances[at, place] = self.instances[at - 1, place]
            at -= 1
        for place in range(self.n_edges):
            self.instances[at, place] = self.chosen[place]


def match_pattern(
    const int32_t[::1] source,      # in: (n_events,)
    const int32_t[::1] target,      # in: (n_events,)
    const int64_t[::1] time,        # in: (n_events,), ascending
    const int32_t[::1] kind,        # in: (n_events,); not read if n_kinds is 0
    const int64_t[::1] offsets,     # in: (n_nodes + 1,), into `incident`
    const int32_t[::1] incident,    # in: each node's events in order, without self-loops
    const int32_t[:, ::1] plan,     # in: (n_edges, 5)
    const uint8_t[:, ::1] allowed,  # in: (n_edges, n_kinds), by place
    int64_t delta,
    bint strict,
    Py_ssize_t begin,               # the candidates for the first edge
    Py_ssize_t end,
    int32_t[:, ::1] instances,      # out: (n_wanted, n_edges)
    const uint8_t[::1] stop,
):
    """List the first n_wanted matches and return how many were; if that is 0, count them all."""
    cdef Matcher matcher = Matcher()
    matcher.source, matcher.target, matcher.time, matcher.kind = source, target, time, kind
    matcher.offsets, matcher.incident, matcher.plan = offsets, incident, plan
    matcher.allowed, matcher.typed = allowed, allowed.shape[1] > 0
    matcher.strict, matcher.instances, matcher.stop = strict, instances, &stop[0]
    matcher.n_edges = plan.shape[0]
    matcher.in_order = np.all(np.asarray(plan)[:, LATER] < 0)
    with nogil:
        matcher.run(begin, end, delta)
    return matcher.n_kept if instances.shape[0] else matcher.total
