"""What all model servers have in common: bounded retries, and plain errors."""

import sys
import time
from collections.abc import Callable
from typing import TypeVar

import httpx2

from caprig.robot.errors import ServiceError

T = TypeVar("T")

MOST_TRIES = 4
LONGEST_WAIT_SECONDS = 30.0
TIMEOUT = httpx2.Timeout(300.0, connect=10.0)
MALFORMED = (ValueError, LookupError, AttributeError, RuntimeError, TypeError)
"""The SDKs do not validate events, so a malformed one surfaces as any of these."""
_LONGEST_ANSWER_SECONDS = 900.0
_TRANSIENT_STATUSES = (408, 409, 429)


class Transient(Exception):
    """A fault that another try may not meet."""

    def __init__(self, cause: str, retry_after: str = "") -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class Service:
    """The SDKs' own retries obey any Retry-After and miss faults inside a stream, so these replace them.

    `key_name` says where the key came from, for errors.
    """

    def __init__(self, host: str, key_name: str, sleep: Callable[[float], None]) -> None:
        self.host, self._key_name, self._sleep = host, key_name, sleep
        self._deadline = 0.0

    def retrying(self, send: Callable[[], T]) -> T:
        tries = 0
        while True:
            tries, self._deadline = tries + 1, time.monotonic() + _LONGEST_ANSWER_SECONDS
            try:
                return send()
            except Transient as fault:
                if tries == MOST_TRIES:
                    raise ServiceError(f"{self.host} failed {tries} times: {fault}") from fault
                seconds = _wait(fault.retry_after, tries)
                print(f"{self.host}: {fault}; trying again in {seconds:g} s", file=sys.stderr)
                self._sleep(seconds)

    def require_in_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise ServiceError(f"{self.host} took over {_LONGEST_ANSWER_SECONDS:g} s to answer.")

    def require_stream(self, response: httpx2.Response, api: str) -> None:
        if "text/event-stream" not in response.headers.get("content-type", ""):
            raise ServiceError(f"{self.host} did not answer with a {api} stream. Check --api and --base-url.")

    def fault(self, response: httpx2.Response, detail: str, model: str) -> Exception:
        """For an HTTP error."""
        status = response.status_code
        cause = f"HTTP {status} ({in_brief(detail)})"
        if status in _TRANSIENT_STATUSES or status >= 500:
            return Transient(cause, response.headers.get("retry-after", ""))
        hints = {
            401: f" Check the API key in {self._key_name}.",
            403: f" Check that the API key in {self._key_name} may use {model}.",
            404: f" Check the model's name, {model!r}, the server's address, and --api.",
        }
        hint = (
            " A redirect is not followed, since the key would go with it."
            if status < 400
            else hints.get(status, "")
        )
        return ServiceError(f"{self.host} refused the request: {cause}.{hint}")


def in_brief(detail: object) -> str:
    return " ".join(str(detail).split())[:300]


def _wait(retry_after: str, tries: int) -> float:
    try:
        asked = float(retry_after)
    except ValueError:
        asked = -1.0
    return min(asked if asked >= 0 else 2.0 ** (tries - 1), LONGEST_WAIT_SECONDS)
