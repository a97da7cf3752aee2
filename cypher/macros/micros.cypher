// A datetime as microseconds since 1970. The driver decodes integers forty times faster.
// Not by epochSeconds, which Neo4j rounds towards zero, and so upwards before 1970.
// Arguments: time
(<time>.epochMillis * 1000 + <time>.microsecond % 1000)
