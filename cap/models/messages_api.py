"""One streamed request to the Messages API."""

import os
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import anthropic
import httpx2
from anthropic.types import Message, MessageParam

from caprig.cap.models.service import MALFORMED, TIMEOUT, Service, Transient, in_brief
from caprig.robot.errors import ServiceError

_TRANSIENT_IN_STREAM = ("overloaded_error", "api_error", "rate_limit_error", "timeout_error", None)


class MessagesService(Service):
    """Anthropic's API, or the server at `base_url`."""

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
        self._client = anthropic.Anthropic(
            api_key=key,
            base_url=base_url,
            max_retries=0,
            timeout=TIMEOUT,
            default_headers=omitted,
            http_client=anthropic.DefaultHttpxClient(follow_redirects=False),
        )
        super().__init__(self._client.base_url.netloc.decode(), key_name, sleep)

    def send(self, model: str, system: str, messages: Sequence[MessageParam], max_tokens: int) -> Message:
        return self.retrying(partial(self._send_once, model, system, messages, max_tokens))

    def _send_once(
        self, model: str, system: str, messages: Sequence[MessageParam], max_tokens: int
    ) -> Message:
        started = False
        try:
            with self._client.messages.stream(
                model=model,
                max_tokens=max_tokens,
                system=[{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}],
                messages=messages,
            ) as stream:
                self.require_stream(stream.response, "Messages API")
                for event in stream:
                    started = started or event.type == "message_start"
                    if started and event.type == "message_stop":
                        return stream.current_message_snapshot
                    self.require_in_time()
        except anthropic.APIStatusError as error:
            detail = str(error.api_message or error.message)
            if error.status_code != 200:
                raise self.fault(error.response, detail, model) from error
            cause = f"{error.type or 'error'} in mid-answer ({in_brief(detail)})"
            if error.type in _TRANSIENT_IN_STREAM:
                raise Transient(cause) from error
            raise ServiceError(f"{self.host} refused the request: {cause}.") from error
        except (anthropic.APIConnectionError, httpx2.HTTPError) as error:
            raise Transient(f"no connection ({error.__cause__ or error})") from error
        except (anthropic.APIError, *MALFORMED) as error:
            raise ServiceError(f"{self.host} sent a malformed answer: {error}") from error
        raise Transient("the answer broke off")
