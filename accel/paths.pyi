import numpy as np
from numpy.typing import NDArray

def best_paths(
    tail: NDArray[np.int32],
    head: NDArray[np.int32],
    first: NDArray[np.int64],
    last: NDArray[np.int64],
    offsets: NDArray[np.int64],
    edges: NDArray[np.int32],
    lasting: NDArray[np.bool_],
    begin: int,
    end: int,
    origin: int,
    goal: int,
    low: int,
    high: int,
    strict: bool,
    max_wait: int,
    backward: bool,
    fastest: bool,
    fewest_hops: bool,
    best: NDArray[np.int32],
    stop: bytearray,
) -> int: ...
