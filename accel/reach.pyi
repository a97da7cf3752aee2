import numpy as np
from numpy.typing import NDArray

def earliest_arrival(
    source: NDArray[np.int32],
    target: NDArray[np.int32],
    first: NDArray[np.int64],
    last: NDArray[np.int64],
    flip: int,
    origin: int,
    low: int,
    high: int,
    strict: bool,
    max_wait: int,
    arrival: NDArray[np.int64],
    stop: bytearray,
) -> None: ...
