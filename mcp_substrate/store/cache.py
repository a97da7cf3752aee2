"""What is worked out from a store and can always be thrown away, in memory and on disk."""

import hashlib
import shutil
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, Protocol, TypeVar

from mcp_substrate.store.address import Address


class Sized(Protocol):
    @property
    def nbytes(self) -> int: ...


T = TypeVar("T", bound=Sized)


class Cache:
    """The entries of one store's epoch. Safe to share between threads.

    Past `budget_bytes`, those that have gone unused longest leave memory. The latest stays
    whatever its size.
    """

    budget_bytes = 2**30

    def __init__(self, home: Path, address: Address | None) -> None:
        store = _digest(f"{address.url} {address.database}") if address else "local"
        self.folder = home / "cache" / store
        self._lock = threading.Lock()
        self._epoch = ""
        self._entries: OrderedDict[Hashable, Any] = OrderedDict()

    def path(self, epoch: str, name: str) -> Path:
        """Where to keep a file. Its folder holds one epoch, and its folder's siblings are void."""
        return self.folder / _digest(epoch) / name

    def peek(self, epoch: str, key: Hashable) -> Any:
        """The entry if it is in memory, else None."""
        with self._lock:
            return self._entries.get(key) if epoch == self._epoch else None

    def entry(self, epoch: str, key: Hashable, create: Callable[[], T]) -> T:
        """The entry, which is made if need be by `create`. That must not block."""
        with self._lock:
            if epoch != self._epoch:
                self._epoch, self._entries = epoch, OrderedDict()
            if key not in self._entries:
                self._entries[key] = create()
            self._entries.move_to_end(key)
            found: T = self._entries[key]
            return found

    def trim(self) -> None:
        """Hold to the budget. Call it when an entry has grown."""
        with self._lock:
            sizes = [entry.nbytes for entry in self._entries.values()]
            excess = sum(sizes) - self.budget_bytes
            for size in sizes[:-1]:
                if excess <= 0:
                    break
                self._entries.popitem(last=False)
                excess -= size

    def clear(self) -> None:
        """Forget everything, on disk too."""
        with self._lock:
            self._entries.clear()
        shutil.rmtree(self.folder, ignore_errors=True)


def _digest(text: str) -> str:
    return hashlib.blake2s(text.encode(errors="replace"), digest_size=8).hexdigest()
