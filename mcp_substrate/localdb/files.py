"""Files that several processes share."""

import os
import time
from pathlib import Path

REPLACE_ATTEMPTS = 50


def replace_text(path: Path, text: str) -> None:
    """Write an owner-only file that readers see whole or not at all. One writer at a time."""
    draft = path.with_name(f"{path.name}.new")
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
    with os.fdopen(descriptor, "w", encoding="utf-8", newline="\n") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    for _ in range(REPLACE_ATTEMPTS - 1):
        try:
            draft.replace(path)
            return
        except PermissionError:
            # Windows refuses while a reader has the file open.
            time.sleep(0.02)
    draft.replace(path)
