import numpy as np
from numpy.typing import NDArray

def count_before(
    rank: NDArray[np.int64],
    position: NDArray[np.int64],
    order: NDArray[np.int64],
    rank_low: NDArray[np.int64],
    rank_high: NDArray[np.int64],
    counts: NDArray[np.int64],
    stop: bytearray,
) -> None: ...
def list_points(
    rank: NDArray[np.int64],
    point_row: NDArray[np.int64],
    query_row: NDArray[np.int64],
    begin: NDArray[np.int64],
    end: NDArray[np.int64],
    rank_low: NDArray[np.int64],
    rank_high: NDArray[np.int64],
    skip: int,
    pairs: NDArray[np.int64],
    stop: bytearray,
) -> None: ...
