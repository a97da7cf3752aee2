import numpy as np
from numpy.typing import NDArray

def count(group: NDArray[np.int32], counts: NDArray[np.int64], stop: bytearray) -> None: ...
def count_distinct(
    offsets: NDArray[np.int64],
    rows: NDArray[np.int32],
    value: NDArray[np.int32],
    n_values: int,
    counts: NDArray[np.int64],
    stop: bytearray,
) -> None: ...
def summarize_integers(
    group: NDArray[np.int32],
    value: NDArray[np.int64],
    counts: NDArray[np.int64],
    least: NDArray[np.int64],
    most: NDArray[np.int64],
    sum_high: NDArray[np.int64],
    sum_low: NDArray[np.int64],
    stop: bytearray,
) -> None: ...
def summarize_floats(
    group: NDArray[np.int32],
    value: NDArray[np.float64],
    counts: NDArray[np.int64],
    least: NDArray[np.float64],
    most: NDArray[np.float64],
    sums: NDArray[np.float64],
    stop: bytearray,
) -> None: ...
def max_gap(
    group: NDArray[np.int32], time: NDArray[np.int64], longest: NDArray[np.int64], stop: bytearray
) -> None: ...
def max_in_window(
    group: NDArray[np.int32],
    time: NDArray[np.int64],
    span: int,
    most: NDArray[np.int64],
    stop: bytearray,
) -> None: ...
def max_session_span(
    group: NDArray[np.int32],
    time: NDArray[np.int64],
    gap: int,
    longest: NDArray[np.int64],
    stop: bytearray,
) -> None: ...
