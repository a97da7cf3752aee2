from typing import Any

import numpy as np
from numpy.typing import NDArray

def iso_times(instants: NDArray[np.int64]) -> list[str | None]: ...
def records(columns: dict[str, list[Any]]) -> list[Any]: ...
