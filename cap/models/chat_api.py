"""One streamed request to the Chat Completions API, which OpenAI, Ollama, vLLM and llama.cpp speak."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import httpx2
import openai
from openai.types.chat import ChatCompletionMessageParam

from caprig.cap.models.interface import Usage
from caprig.cap.models.service import MALFORMED, TIMEOUT, Service, Transient, in_brief
from caprig.robot.errors import ServiceError

_OF_PICTURES = ("image", "multimodal", "multi-modal", "vision")


class NoPictures(ServiceError):
    """The model takes only text."""


class Completion(NamedTuple):
    text: str
    finish_reason: str
    usage: Usage


class ChatService(Service):
    """OpenAI's API, or the server at `base_url`."""

    def __init__(
        self,
        key: str,
        key_name: str,
        base_url: str | None = None,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        client = openai.OpenAI(
            api_key=key,
            base_url=base_url,
            max_retries=0,
            timeout=TIMEOUT,
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )
        if base_url:
            # The SDK takes an organisation, a project and more from the environment, for OpenAI's own server.
            plain = ("accept", "content-type", "user-agent")
            headers: dict[str, Any] = {
                name: openai.omit for name in client.default_headers if name.lower() not in plain
            }
            client = client.with_options(set_default_headers=headers | {"Authorization": f"Bearer {key}"})
        self._client = client
        super().__init__(client.base_url.netloc.decode(), key_name, sleep)

    def models(self) -> list[str]:
        def ask() -> list[str]:
            with self._faults(""):
                return [model.id for model in self._client.models.list().data]

        return self.retrying(ask)

    def send(self, model: str, messages: Sequence[ChatCompletionMessageParam]) -> Completion:
        """With no limit on tokens, since a server refuses one that is more than its context has left."""
        return self.retrying(partial(self._send_once, model, messages))

    def _send_once(self, model: str, messages: Sequence[ChatCompletionMessageParam]) -> Completion:
        text, reason, usage, create = "", "", Usage(), self._client.chat.completions.create
        with (
            self._faults(model),
            create(
                model=model, messages=messages, stream=True, stream_options={"include_usage": True}
            ) as stream,
        ):
            self.require_stream(stream.response, "Chat Completions")
            for chunk in stream:
                self.require_in_time()
                for choice in (chunk.choices or ())[:1]:
                    text += choice.delta.content or ""
                    reason = (
                        "content_filter" if choice.delta.refusal else reason or choice.finish_reason or ""
                    )
                if counts := chunk.usage:
                    cached = (
                        counts.prompt_tokens_details and counts.prompt_tokens_details.cached_tokens
                    ) or 0
                    usage = Usage((counts.prompt_tokens or 0) - cached, counts.completion_tokens or 0, cached)
        if not reason:
            raise Transient("the answer broke off")
        return Completion(text, reason, usage)

    @contextmanager
    def _faults(self, model: str) -> Iterator[None]:
        try:
            yield
        except openai.APIStatusError as error:
            detail = str(
                error.body.get("message") if isinstance(error.body, dict) else error.body or error.message
            )
            if error.status_code in (400, 422, 500) and any(word in detail.lower() for word in _OF_PICTURES):
                raise NoPictures(f"{self.host} refused the request: {in_brief(detail)}") from error
            raise self.fault(error.response, detail, model) from error
        except (openai.APIConnectionError, httpx2.HTTPError) as error:
            raise Transient(f"no connection ({error.__cause__ or error})") from error
        except openai.APIError as error:
            cause = f"{error.type or 'error'} in mid-answer ({in_brief(error.message)})"
            if error.type in ("invalid_request_error", "exceed_context_size_error"):
                raise ServiceError(f"{self.host} refused the request: {cause}.") from error
            raise Transient(cause) from error
        except MALFORMED as error:
            raise ServiceError(f"{self.host} sent a malformed answer: {error}") from error
