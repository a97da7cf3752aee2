import numpy as np
from numpy.typing import NDArray

def by_key(
    key: NDArray[np.int32], offsets: NDArray[np.int64], rows: NDArray[np.int32], stop: bytearray
) -> None: ...
def by_either_end(
    source: NDArray[np.int32],
    target: NDArray[np.int32],
    offsets: NDArray[np.int64],
    edges: NDArray[np.int32],
    stop: bytearray,
) -> None: ...
def by_pair(
    source: NDArray[np.int32],
    target: NDArray[np.int32],
    offsets: NDArray[np.int64],
    incident: NDArray[np.int32],
    node_pairs: NDArray[np.int64],
    partner: NDArray[np.int32],
    pair_edges: NDArray[np.int32],
    edges: NDArray[np.int32],
    stop: bytearray,
) -> int: ...
