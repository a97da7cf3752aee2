# cython: boundscheck=False, wraparound=False, initializedcheck=False, cdivision=True
"""Earliest arrival by one sweep over edges in order of their first instant.

No index by node is needed: an edge that may still be crossed after the sweep has passed its
first instant is parked in a list at its source. Latest departure is the same sweep with time
mirrored (t becomes ~t), which `flip = -1` does as times are read.
"""

include "common.pxi"

cdef enum:
    NO_EDGE = -1
    BATCH = 1024

cdef struct Timer:
    int64_t key     # twice the instant, plus one for a waking: expiries come first
    int32_t item    # a node, or ~edge


def earliest_arrival(
    const int32_t[:] source,  # in: (n_edges,)
    const int32_t[:] target,  # in: (n_edges,)
    const int64_t[:] first,   # in: (n_edges,), ascending once flipped, none above `high`
    const int64_t[:] last,    # in: (n_edges,), inclusive
    int64_t flip,
    int32_t origin,
    int64_t low,              # the window, inclusive and within +-2**61
    int64_t high,
    bint strict,
    int64_t max_wait,         # at most 2**62; negative for no limit
    int64_t[::1] arrival,     # out: (n_nodes,), filled with INT64_MAX; the origin's is junk
    const uint8_t[::1] stop,
):
    """Give each node the first instant at which a walk from `origin` can reach it."""
    cdef Sweep sweep
    if max_wait < 0:
        sweep = FreeSweep(arrival.shape[0])
    elif max_wait == 0 and not strict:
        sweep = InstantSweep(arrival.shape[0])
    else:
        sweep = RestlessSweep(arrival.shape[0], source.shape[0], max_wait)
    sweep.source, sweep.target, sweep.first, sweep.last = source, target, first, last
    sweep.flip, sweep.low, sweep.high, sweep.step = flip, low, high, strict
    sweep.arrival, sweep.stop = arrival, &stop[0]
    sweep.n_unreached = arrival.shape[0] - 1
    sweep.parked = np.full(arrival.shape[0], NO_EDGE, np.int32)
    sweep.next_parked = np.empty(source.shape[0], np.int32)
    with nogil:
        arrival[origin] = low - sweep.step
        sweep.run(origin)


cdef class Sweep:
    cdef const int32_t[:] source, target
    cdef const int64_t[:] first, last
    cdef int64_t flip, low, high, step
    cdef int64_t[::1] arrival
    cdef Py_ssize_t n_unreached
    cdef int32_t[::1] parked, next_parked
    cdef const uint8_t* stop

    cdef void run(self, int32_t origin) noexcept nogil:
        pass

    @cython.final
    cdef inline bint finished(self) noexcept nogil:
        return self.n_unreached == 0 or stopped(self.stop)

    @cython.final
    cdef inline int64_t opens(self, Py_ssize_t e) noexcept nogil:
        return max(self.first[e] ^ self.flip, self.low)

    @cython.final
    cdef inline int64_t closes(self, Py_ssize_t e) noexcept nogil:
        return min(self.last[e] ^ self.flip, self.high)

    @cython.final
    cdef inline void record(self, int32_t node, int64_t now) noexcept nogil:
        if self.arrival[node] == INT64_MAX:
            self.arrival[node] = now
            self.n_unreached -= 1

    @cython.final
    cdef inline void park(self, Py_ssize_t e, int64_t now) noexcept nogil:
        """Keep `e` if it outlasts `now`, or if an edge of the same instant may reach its source."""
        if self.closes(e) > now or (
            not self.step and e + 1 < self.first.shape[0] and self.opens(e + 1) == now
        ):
            self.next_parked[e] = self.parked[self.source[e]]
            self.parked[self.source[e]] = <int32_t>e

    @cython.final
    cdef inline int32_t next_live(self, int32_t* link, int64_t now) noexcept nogil:
        """The next parked edge from `link` that lasts until `now`; those passed are dropped."""
        while link[0] != NO_EDGE and self.closes(link[0]) < now:
            link[0] = self.next_parked[link[0]]
        return link[0]


@cython.final
cdef class FreeSweep(Sweep):
    """No waiting limit: only the first arrival at a node matters. O(n_nodes + n_edges)."""

    cdef int32_t[::1] reached  # in order of arrival
    cdef Py_ssize_t n_reached, n_released

    def __init__(self, n_nodes):
        self.reached = np.empty(n_nodes, np.int32)

    cdef void run(self, int32_t origin) noexcept nogil:
        cdef Py_ssize_t n_edges = self.source.shape[0], begin = 0, end, e, i, n_useful
        cdef const int64_t* arrival = &self.arrival[0]
        cdef int32_t useful[BATCH]
        while begin < n_edges and not self.finished():
            end = min(begin + BATCH, n_edges)
            # Most edges lead to a node already reached. They are sifted out without a branch,
            # which could not be predicted while about half of the nodes are.
            n_useful = 0
            for e in range(begin, end):
                useful[n_useful] = <int32_t>e
                n_useful += arrival[self.target[e]] == INT64_MAX
            for i in range(n_useful):
                self.visit(useful[i])
            begin = end
        self.release(self.high)

    cdef inline void visit(self, Py_ssize_t e) noexcept nogil:
        cdef int64_t now = self.opens(e)
        if self.n_released < self.n_reached:
            self.release(now)
        if self.arrival[self.source[e]] > now - self.step:
            self.park(e, now)
        elif self.closes(e) >= now:
            self.reach(self.target[e], now)

    cdef inline void reach(self, int32_t node, int64_t now) noexcept nogil:
        if self.arrival[node] == INT64_MAX:
            self.record(node, now)
            self.reached[self.n_reached] = node
            self.n_reached += 1

    cdef void release(self, int64_t now) noexcept nogil:
        """Cross the parked edges of every node that can be left by `now`."""
        cdef int32_t node, e
        cdef int64_t ready
        while self.n_released < self.n_reached:
            node = self.reached[self.n_released]
            ready = self.arrival[node] + self.step
            if ready > now:
                return
            self.n_released += 1
            e = self.next_live(&self.parked[node], ready)
            while e != NO_EDGE:
                self.reach(self.target[e], ready)
                e = self.next_live(&self.next_parked[e], ready)


@cython.final
cdef class InstantSweep(Sweep):
    """No waiting at all: a node is reachable for as long as all edges of some walk to it last."""

    cdef int64_t[::1] until
    cdef int32_t[::1] stack
    cdef uint8_t[::1] stacked
    cdef Py_ssize_t depth

    def __init__(self, n_nodes):
        self.until = np.full(n_nodes, INT64_MIN, np.int64)
        self.stack = np.empty(n_nodes, np.int32)
        self.stacked = np.zeros(n_nodes, np.uint8)

    cdef void run(self, int32_t origin) noexcept nogil:
        cdef Py_ssize_t e
        cdef int32_t node, onward
        cdef int64_t now
        self.until[origin] = self.high
        for e in range(self.source.shape[0]):
            if self.finished():
                return
            now = self.opens(e)
            self.park(e, now)
            self.cross(e, now)
            while self.depth and not stopped(self.stop):
                self.depth -= 1
                node = self.stack[self.depth]
                self.stacked[node] = False
                onward = self.next_live(&self.parked[node], now)
                while onward != NO_EDGE:
                    self.cross(onward, now)
                    onward = self.next_live(&self.next_parked[onward], now)

    cdef inline void cross(self, Py_ssize_t e, int64_t now) noexcept nogil:
        cdef int32_t node = self.target[e]
        cdef int64_t until = min(self.until[self.source[e]], self.closes(e))
        if until >= now and until > self.until[node]:
            self.until[node] = until
            self.record(node, now)
            if not self.stacked[node]:
                self.stacked[node] = True
                self.stack[self.depth] = node
                self.depth += 1


@cython.final
cdef class RestlessSweep(Sweep):
    """A waiting limit: a node is awake, and can be left, until `max_wait` after its last arrival.

    An interval edge from an awake node delivers an arrival at every instant; it *feeds* its target.
    Counting feeds, and not stepping through arrivals, lets a cycle of such edges keep itself awake
    at no cost however long it lasts. Only a node that feeds others needs a timer to fall asleep;
    the rest are found to have lapsed when they are next looked at.
    """

    cdef int64_t max_wait
    cdef int64_t[::1] until
    cdef int32_t[::1] n_feeds, stack
    cdef uint8_t[::1] waking  # reached at this instant, and free to go on only at the next
    cdef uint8_t[::1] has_timer, feeding
    cdef Py_ssize_t depth, n_timers
    cdef int64_t[:, ::1] timer_memory
    cdef Timer* timers  # a binary heap

    def __init__(self, n_nodes, n_edges, max_wait):
        self.max_wait = max_wait
        self.until = np.full(n_nodes, INT64_MIN, np.int64)
        self.n_feeds = np.zeros(n_nodes, np.int32)
        self.stack = np.empty(n_nodes, np.int32)
        self.waking = np.zeros(n_nodes, np.uint8)
        self.has_timer = np.zeros(n_nodes, np.uint8)
        self.feeding = np.zeros(n_edges, np.uint8)
        # One expiry an edge; one expiry and one waking a node. Untouched pages cost nothing.
        self.timer_memory = np.empty((n_edges + 2 * n_nodes, 2), np.int64)
        self.timers = <Timer*>&self.timer_memory[0, 0]

    cdef void run(self, int32_t origin) noexcept nogil:
        cdef Py_ssize_t e
        cdef int64_t now
        self.until[origin] = self.high
        for e in range(self.source.shape[0]):
            now = self.opens(e)
            self.advance(now)
            if self.finished():
                return
            if self.closes(e) < now:
                continue
            self.park(e, now)
            if self.closes(e) > now:
                self.set_timer(self.closes(e) + 1, False, ~<int32_t>e)
            if not (self.lapsed(self.source[e], now) or self.waking[self.source[e]]):
                self.cross(e, now)
                self.spread(now)
        self.advance(self.high)

    cdef inline void advance(self, int64_t now) noexcept nogil:
        """Fire every timer due by `now`."""
        cdef Timer timer
        cdef int64_t instant
        while self.n_timers and self.timers[0].key <= 2 * now + 1 and not self.finished():
            timer = self.pop_timer()
            instant = (timer.key - (timer.key & 1)) // 2
            if timer.key & 1:
                self.wake(timer.item)
                self.spread(instant)
            elif timer.item < 0:
                self.end_feed(~timer.item, instant)
            else:
                self.expire(timer.item, instant)

    cdef inline bint lapsed(self, int32_t node, int64_t now) noexcept nogil:
        return (self.until[node] < now) & (self.n_feeds[node] == 0)

    cdef inline void cross(self, Py_ssize_t e, int64_t now) noexcept nogil:
        cdef int32_t node = self.target[e]
        cdef bint asleep = self.lapsed(node, now)
        self.record(node, now)
        if self.max_wait < self.step:
            return
        if self.closes(e) > now:
            self.feeding[e] = True
            self.n_feeds[node] += 1
            self.watch(self.source[e])
        self.stay(node, now)
        if asleep:
            if self.step:
                self.waking[node] = True
                self.set_timer(now + 1, True, node)
            else:
                self.wake(node)

    cdef inline void wake(self, int32_t node) noexcept nogil:
        self.waking[node] = False
        self.stack[self.depth] = node
        self.depth += 1

    cdef inline void spread(self, int64_t now) noexcept nogil:
        """Cross the parked edges of the nodes that have just woken."""
        cdef int32_t e
        while self.depth:
            self.depth -= 1
            e = self.next_live(&self.parked[self.stack[self.depth]], now)
            while e != NO_EDGE:
                self.cross(e, now)
                e = self.next_live(&self.next_parked[e], now)

    cdef inline void stay(self, int32_t node, int64_t arrived) noexcept nogil:
        self.until[node] = max(self.until[node], arrived + self.max_wait)

    cdef inline void watch(self, int32_t node) noexcept nogil:
        if not self.has_timer[node] and not self.n_feeds[node]:
            self.has_timer[node] = True
            self.set_timer(self.until[node] + 1, False, node)

    cdef void end_feed(self, int32_t e, int64_t now) noexcept nogil:
        if self.feeding[e]:
            self.feeding[e] = False
            self.n_feeds[self.target[e]] -= 1
            self.stay(self.target[e], now - 1)
            self.watch(self.target[e])

    cdef void expire(self, int32_t node, int64_t now) noexcept nogil:
        cdef int32_t e
        self.has_timer[node] = False
        if not self.lapsed(node, now):
            self.watch(node)
            return
        e = self.next_live(&self.parked[node], now)
        while e != NO_EDGE:
            self.end_feed(e, now)
            e = self.next_live(&self.next_parked[e], now)

    cdef void set_timer(self, int64_t instant, bint waking, int32_t item) noexcept nogil:
        if instant > self.high:
            return
        cdef int64_t key = 2 * instant + waking
        cdef Py_ssize_t hole = self.n_timers
        self.n_timers += 1
        while hole and self.timers[(hole - 1) // 2].key > key:
            self.timers[hole] = self.timers[(hole - 1) // 2]
            hole = (hole - 1) // 2
        self.timers[hole].key = key
        self.timers[hole].item = item

    cdef Timer pop_timer(self) noexcept nogil:
        self.n_timers -= 1
        cdef Timer top = self.timers[0], moved = self.timers[self.n_timers]
        cdef Py_ssize_t hole = 0, child = 1
        while child < self.n_timers:
            if child + 1 < self.n_timers and self.timers[child + 1].key < self.timers[child].key:
                child += 1
            if self.timers[child].key >= moved.key:
                break
            self.timers[hole] = self.timers[child]
            hole, child = child, 2 * child + 1
        self.timers[hole] = moved
        return top
