"""Show on stderr how far the local Neo4j's start has come."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Table

from mcp_substrate.localdb import Progress


@contextmanager
def starting() -> Iterator[Callable[[Progress], None]]:
    """Yield a callback for `LocalDatabase.start`. Nothing shows unless it is called.

    A terminal gets one line that is erased afterwards; a log gets a line for each stage, and for
    each tenth of a download.
    """
    console = Console(stderr=True)
    live = Live(console=console, transient=True, redirect_stdout=False, redirect_stderr=False)
    spinner = Spinner("dots")
    logged: set[tuple[str, int]] = set()

    def animate(progress: Progress) -> None:
        line = Table.grid(padding=(0, 1))
        bar = ProgressBar(progress.total, progress.done, width=30) if progress.total else ""
        line.add_row(spinner, str(progress), bar)
        live.update(line)
        live.start()

    def log(progress: Progress) -> None:
        step = (progress.stage, 10 * progress.done // max(progress.total, 1))
        if step not in logged:
            logged.add(step)
            console.out(str(progress), highlight=False)

    try:
        yield animate if console.is_interactive else log
    finally:
        live.stop()
