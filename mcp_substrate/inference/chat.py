"""Any language model behind an OpenAI-compatible `chat/completions`."""

import json
import re
import threading
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from mcp_substrate.model.errors import InvalidArgument, Unavailable

Schema = dict[str, Any]

_LONGEST_REPLY_BYTES = 1_000_000
_LONGEST_ERROR_BYTES = 10_000
# Some chat templates put the opening tag in the prompt, so that only the closing one is answered.
# It then ends a line, which a mention of it inside a JSON string cannot.
_THOUGHTS = re.compile(r"\A\s*<think>.*?</think>|\A.*?</think>\s*\n", re.S)


class ChatFailed(Unavailable):
    """The language model could not be reached, or its answer cannot be used."""


class _BadRequest(ChatFailed):
    """The service refused something in the request."""


def object_schema(fields: Schema) -> Schema:
    """The schema of an object with just these fields."""
    return {
        "type": "object",
        "properties": fields,
        "required": list(fields),
        "additionalProperties": False,
    }


@dataclass(frozen=True)
class Chat:
    url: str = field(repr=False)
    """What comes before `/chat/completions`. It may hold a login."""
    model: str
    key: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if not re.match(r"https?://[^/\s]", self.url):
            raise InvalidArgument("--llm-url must be like http://localhost:11434/v1.")
        # The client would quote a header that it cannot send, in its error and in its log.
        if self.key and not (self.key.isascii() and self.key.isprintable()):
            raise InvalidArgument(
                "--llm-key holds a line break or a character that is not ASCII. Copy it again."
            )

    def text(
        self, messages: list[dict[str, str]], timeout_s: float | None, schema: Schema | None = None
    ) -> str:
        """The model's next message, within `timeout_s` in all. It follows `schema` where it can."""
        answer: Future[str] = Future()
        request = {"model": self.model, "messages": messages}

        def post() -> str:
            if schema:
                form = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
                # Not every service can constrain its output.
                with suppress(_BadRequest):
                    return self._post(request | {"response_format": form}, timeout_s)
            return self._post(request, timeout_s)

        def ask() -> None:
            try:
                answer.set_result(post())
            except Exception as error:
                answer.set_exception(error)

        # The client's timeout applies to each read, so a slow stream could exceed it in total.
        threading.Thread(target=ask, daemon=True).start()
        try:
            return answer.result(timeout_s)
        except TimeoutError:
            raise ChatFailed("The language model took too long. Raise --read-timeout.") from None

    def _post(self, request: Mapping[str, object], timeout_s: float | None) -> str:
        import httpx2

        address = f"{self.url.rstrip('/').removesuffix('/chat/completions')}/chat/completions"
        headers = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        body = b""
        try:
            # The client logs the URL, so any login is moved out of it into a header.
            url = httpx2.URL(address)
            login = (url.username, url.password) if url.userinfo else None
            url = url.copy_with(userinfo=b"")
            with httpx2.stream(
                "POST", url, json=request, headers=headers, auth=login, timeout=timeout_s
            ) as response:
                if not response.is_success:
                    raise _refused(
                        response.status_code, next(response.iter_bytes(_LONGEST_ERROR_BYTES), b"")
                    )
                for part in response.iter_bytes():
                    body += part
                    if len(body) > _LONGEST_REPLY_BYTES:
                        raise ChatFailed("The language model's answer is too long.")
            return _said(json.loads(body)["choices"][0])
        except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeEncodeError) as error:
            raise ChatFailed(
                f"The language model did not answer ({type(error).__name__}). Check --llm-url."
            ) from error
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise ChatFailed("What --llm-url answered is not a chat completion.") from error

    def object(
        self, instructions: str, data: object, schema: Schema, timeout_s: float | None
    ) -> dict[str, Any]:
        """The JSON object in the model's answer, whatever prose or fences surround it."""
        messages = [
            {"role": "system", "content": instructions},
            {"role": "user", "content": json.dumps(data, ensure_ascii=False)},
        ]
        answer = self.text(messages, timeout_s, schema)
        try:
            found: dict[str, Any] = json_in(answer)
        except ValueError as error:
            raise ChatFailed("The language model did not answer with a JSON object.") from error
        return found


def _refused(status: int, body: bytes) -> ChatFailed:
    """The body is never quoted, since some services repeat the key in it."""
    if status == 402 or b"insufficient_quota" in body:
        fix = "The account of --llm-key has used up its quota: add credit, or raise its limit."
    elif status in (429, 503):
        fix = "It is busy: try later."
    else:
        fix = "Check --llm-url, --llm-model and --llm-key."
    failure = _BadRequest if status in (400, 422) else ChatFailed
    return failure(f"The language model answered with HTTP {status}. {fix}")


def _said(choice: dict[str, Any]) -> str:
    message, ending = choice["message"], choice.get("finish_reason")
    if ending == "length":
        raise ChatFailed("The language model's answer was cut off. Give it a larger context.")
    if ending == "content_filter" or message.get("refusal"):
        raise ChatFailed("The language model declined to answer. Put it in other words.")
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part["type"] == "text")
    return _THOUGHTS.sub("", content)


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
