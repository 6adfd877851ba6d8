"""One streamed request to the Messages API, with bounded retries and plain errors."""

import os
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

import anthropic
import httpx2
from anthropic.types import Message, MessageParam

from caprig.robot.errors import ServiceError

MOST_TRIES = 4
LONGEST_WAIT_SECONDS = 30.0
_MOST_OUTPUT_TOKENS = 16_000
_LONGEST_ANSWER_SECONDS = 900.0
_TIMEOUT = httpx2.Timeout(300.0, connect=10.0)
_TRANSIENT_STATUSES = (408, 409, 429)
_TRANSIENT_IN_STREAM = ("overloaded_error", "api_error", "rate_limit_error", "timeout_error", None)


class _Transient(Exception):
    """A fault that another try may not meet."""

    def __init__(self, cause: str, retry_after: str = "") -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class Service:
    """Anthropic's API, or the server at `base_url`. `key_name` says where `key` came from, for errors."""

    def __init__(
        self,
        key: str,
        key_name: str,
        base_url: str | None = None,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        # The SDK would add these headers, which may hold secrets meant for another server.
        custom = os.environ.get("ANTHROPIC_CUSTOM_HEADERS", "").splitlines() if base_url else []
        omitted: dict[str, Any] = {line.partition(":")[0].strip(): anthropic.omit for line in custom}
        if base_url:
            omitted = {name: omit for name, omit in omitted.items() if name.lower() != "authorization"}
            omitted["Authorization"] = f"Bearer {key}"
        # The SDK's own retries obey any Retry-After and miss faults inside a stream, so they are off.
        self._client = anthropic.Anthropic(
            api_key=key, base_url=base_url, max_retries=0, timeout=_TIMEOUT, default_headers=omitted
        )
        self._key_name, self._sleep = key_name, sleep
        self._host = self._client.base_url.netloc.decode()

    def send(self, model: str, system: str, messages: Sequence[MessageParam]) -> Message:
        tries = 0
        while True:
            tries += 1
            try:
                return self._send_once(model, system, messages)
            except _Transient as fault:
                if tries == MOST_TRIES:
                    raise ServiceError(f"{self._host} failed {tries} times: {fault}") from fault
                seconds = _wait(fault.retry_after, tries)
                print(f"{self._host}: {fault}; trying again in {seconds:g} s", file=sys.stderr)
                self._sleep(seconds)

    def _send_once(self, model: str, system: str, messages: Sequence[MessageParam]) -> Message:
        deadline, started = time.monotonic() + _LONGEST_ANSWER_SECONDS, False
        try:
            with self._client.messages.stream(
                model=model,
                max_tokens=_MOST_OUTPUT_TOKENS,
                system=[{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}],
                messages=messages,
            ) as stream:
                if "text/event-stream" not in stream.response.headers.get("content-type", ""):
                    raise ServiceError(f"{self._host} did not answer with a Messages API stream.")
                for event in stream:
                    started = started or event.type == "message_start"
                    if started and event.type == "message_stop":
                        return stream.current_message_snapshot
                    if time.monotonic() > deadline:
                        raise ServiceError(f"{self._host} took over {_LONGEST_ANSWER_SECONDS:g} s to answer.")
        except anthropic.APIStatusError as error:
            raise self._fault(error, model) from error
        except (anthropic.APIConnectionError, httpx2.HTTPError) as error:
            raise _Transient(f"no connection ({error.__cause__ or error})") from error
        except (
            anthropic.APIError,
            ValueError,
            LookupError,
            AttributeError,
            RuntimeError,
            TypeError,
        ) as error:
            # The SDK does not validate events, so a malformed one surfaces as any of these.
            raise ServiceError(f"{self._host} sent a malformed answer: {error}") from error
        raise _Transient("the answer broke off")

    def _fault(self, error: anthropic.APIStatusError, model: str) -> Exception:
        status = error.status_code
        in_stream = status == 200
        detail = " ".join(str(error.api_message or error.message).split())[:300]
        cause = (
            f"{error.type or 'error'} in mid-answer ({detail})" if in_stream else f"HTTP {status} ({detail})"
        )
        if (
            error.type in _TRANSIENT_IN_STREAM
            if in_stream
            else status in _TRANSIENT_STATUSES or status >= 500
        ):
            return _Transient(cause, error.response.headers.get("retry-after", ""))
        hints = {
            401: f" Check the API key in {self._key_name}.",
            403: f" Check that the API key in {self._key_name} may use {model}.",
            404: f" Check the model's name, {model!r}, and the server's address.",
        }
        return ServiceError(f"{self._host} refused the request: {cause}.{hints.get(status, '')}")


def _wait(retry_after: str, tries: int) -> float:
    try:
        asked = float(retry_after)
    except ValueError:
        asked = -1.0
    return min(asked if asked >= 0 else 2.0 ** (tries - 1), LONGEST_WAIT_SECONDS)
