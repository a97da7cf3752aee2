"""One typed method for each tool.

Written by scripts/generate.py. Change the tool, then run `make generate`.
"""

# mypy: disable-error-code="no-any-return"

from abc import ABC, abstractmethod
from typing import Any


class Methods(ABC):
    @abstractmethod
    def _forward(self, tool: str, arguments: dict[str, Any]) -> Any: ...
