// A datetime as microseconds since 1970. The driver decodes integers forty times faster.
// Arguments: time
(<time>.epochSeconds * 1000000 + <time>.microsecond)
