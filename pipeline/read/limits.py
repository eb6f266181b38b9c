"""The most that a file may hold, each far above what any profiler writes."""

LINE_BYTES = 4 << 20
COLUMNS = 10_000
PREAMBLE_BYTES = 4 << 20
