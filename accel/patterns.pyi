import numpy as np
from numpy.typing import NDArray

def match_pattern(
    source: NDArray[np.int32],
    target: NDArray[np.int32],
    time: NDArray[np.int64],
    kind: NDArray[np.int32],
    offsets: NDArray[np.int64],
    incident: NDArray[np.int32],
    plan: NDArray[np.int32],
    allowed: NDArray[np.bool_],
    delta: int,
    strict: bool,
    begin: int,
    end: int,
    instances: NDArray[np.int32],
    stop: bytearray,
) -> int: ...
