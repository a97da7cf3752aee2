"""An embedding model that loads in the background, once in a process."""

import logging
import threading
import time
from concurrent.futures import Future, wait
from functools import cache
from typing import TYPE_CHECKING

from mcp_substrate.model.deadline import Deadline

if TYPE_CHECKING:
    from mcp_substrate.inference.encoder import Encoder

log = logging.getLogger(__name__)

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
NO_MODEL = "none"

_POLL_S = 0.1
_RETRY_S = 300


class Embedder:
    """Safe to share between threads."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._lock = threading.Lock()
        self._loading: Future[Encoder] | None = None
        self._began = 0.0

    def ready(self, deadline: Deadline, patience_s: float | None) -> "Encoder | None":
        """The model, or None if it failed or has been loading for more than `patience_s`."""
        with self._lock:
            failed = self._loading and self._loading.done() and self._loading.exception()
            if not self._loading or (failed and time.monotonic() - self._began > _RETRY_S):
                self._loading, self._began = Future(), time.monotonic()
                threading.Thread(target=self._load, args=(self._loading,), daemon=True).start()
            loading, began = self._loading, self._began
        while not loading.done():
            deadline.check()
            if patience_s is not None and time.monotonic() - began > patience_s:
                return None
            wait([loading], _POLL_S)
        return None if loading.exception() else loading.result()

    @property
    def excuse(self) -> str:
        """What to tell a caller for whom `ready` had nothing."""
        loading = self._loading
        if loading and loading.done() and (error := loading.exception()):
            reason = " ".join(str(error).split())[:300] or type(error).__name__
            return (
                f"Searched by keywords only: the embedding model {self.name!r} could not be "
                f"loaded ({reason}). Check the network and --embedding-model, which also takes a "
                f"local folder or `{NO_MODEL}`."
            )
        return (
            f"Searched by keywords only: the embedding model {self.name!r} is still downloading "
            "or loading. Ask again shortly to search by meaning too."
        )

    def _load(self, loading: "Future[Encoder]") -> None:
        try:
            from mcp_substrate.inference.backends import load

            loading.set_result(load(self.name))
        except Exception as error:
            log.warning("Could not load the embedding model %r: %s", self.name, error)
            loading.set_exception(error)


@cache
def embedder_for(name: str) -> Embedder | None:
    return None if name.lower() == NO_MODEL else Embedder(name)
