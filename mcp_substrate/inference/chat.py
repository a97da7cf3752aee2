"""Any language model behind an OpenAI-compatible `chat/completions`."""

import json
import re
import threading
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

from mcp_substrate.model.errors import InvalidArgument, Unavailable

_LONGEST_REPLY_BYTES = 1_000_000
_THOUGHTS = re.compile(r"<think>.*?</think>", re.S)


class ChatFailed(Unavailable):
    """The language model could not be reached, or its answer cannot be used."""


@dataclass(frozen=True)
class Chat:
    url: str
    """What comes before `/chat/completions`."""
    model: str
    key: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if not re.match(r"https?://[^/\s]", self.url):
            raise InvalidArgument("--llm-url must be like http://localhost:11434/v1.")

    def text(self, messages: list[dict[str, str]], timeout_s: float | None) -> str:
        """The model's next message, within `timeout_s` in all."""
        answer: Future[str] = Future()

        def ask() -> None:
            try:
                answer.set_result(self._post(messages, timeout_s))
            except Exception as error:
                answer.set_exception(error)

        # The client's own limit holds for each read, so a server that trickles would outlast it.
        threading.Thread(target=ask, daemon=True).start()
        try:
            return answer.result(timeout_s)
        except TimeoutError:
            raise ChatFailed("The language model took too long. Raise --read-timeout.") from None

    def _post(self, messages: list[dict[str, str]], timeout_s: float | None) -> str:
        import httpx2

        address = f"{self.url.rstrip('/').removesuffix('/chat/completions')}/chat/completions"
        headers = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        request = {"model": self.model, "messages": messages}
        body = b""
        try:
            with httpx2.stream(
                "POST", address, json=request, headers=headers, timeout=timeout_s
            ) as response:
                if not response.is_success:
                    raise ChatFailed(
                        f"The language model answered with HTTP {response.status_code}. Check "
                        "--llm-url, --llm-model and --llm-key."
                    )
                for part in response.iter_bytes():
                    body += part
                    if len(body) > _LONGEST_REPLY_BYTES:
                        raise ChatFailed("The language model's answer is too long.")
            return _THOUGHTS.sub("", json.loads(body)["choices"][0]["message"]["content"])
        except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeEncodeError) as error:
            raise ChatFailed(
                f"The language model did not answer ({type(error).__name__}). Check --llm-url."
            ) from error
        except (ValueError, LookupError, TypeError, RecursionError) as error:
            raise ChatFailed("What --llm-url answered is not a chat completion.") from error

    def object(self, instructions: str, data: object, timeout_s: float | None) -> dict[str, Any]:
        """The JSON object in the model's answer, whatever prose or fences surround it."""
        messages = [
            {"role": "system", "content": instructions},
            {"role": "user", "content": json.dumps(data, ensure_ascii=False)},
        ]
        answer = self.text(messages, timeout_s)
        try:
            found: dict[str, Any] = json_in(answer)
        except ValueError as error:
            raise ChatFailed("The language model did not answer with a JSON object.") from error
        return found


def json_in(answer: str, *, or_list: bool = False) -> Any:
    """The first object in a model's answer, or a list of objects. Else a ValueError."""
    if not (start := re.search(r"\{|\[\s*\{" if or_list else r"\{", answer)):
        raise ValueError("it has no {")
    try:
        found = json.JSONDecoder().raw_decode(answer, start.start())[0]
        # Half of a surrogate pair is valid JSON, but cannot be stored.
        json.dumps(found, ensure_ascii=False, allow_nan=False).encode()
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    return found
