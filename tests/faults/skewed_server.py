"""mcp-substrate with a wall clock that is behind by as many seconds as a file has bytes.

python skewed_server.py FILE [FLAG...]
"""

import sys
import time
from pathlib import Path

if __name__ == "__main__":
    skew, true_ns = Path(sys.argv.pop(1)), time.time_ns
    time.time_ns = lambda: true_ns() - skew.stat().st_size * 10**9
    time.time = lambda: time.time_ns() / 10**9

    from mcp_substrate.cli import main

    main()
