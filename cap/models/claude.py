"""Claude, or any model behind the Messages API, as a writer of goals and programs."""

import base64
from collections.abc import Sequence

from anthropic.types import ImageBlockParam, Message, MessageParam, TextBlockParam

from caprig.cap.models import prompt
from caprig.cap.models.extraction import reply_in
from caprig.cap.models.interface import Attempt, NoAnswer, Reply, Task, Usage
from caprig.cap.models.messages_api import MessagesService
from caprig.cap.program.trust import require_confinement

MOST_PAUSES = 4
_FIRST_MAX_TOKENS, _MOST_MAX_TOKENS = 32_000, 64_000
"""Thinking counts against these, so an answer that was cut off gets more room next time."""
_FINISHED = ("end_turn", "stop_sequence")
_UNFINISHED = {
    "max_tokens": "was cut off at the token limit",
    "model_context_window_exceeded": "was cut off: the conversation has filled its context window",
    "refusal": "declined to answer",
    "tool_use": "asked for a tool, and was given none",
    "pause_turn": f"paused more than {MOST_PAUSES} times without finishing",
}


class Claude:
    def __init__(self, name: str, service: MessagesService) -> None:
        self.name = name
        self.caveat: str | None = None
        self._service, self._max_tokens = service, _FIRST_MAX_TOKENS

    def write_goal(self, task: Task, rejected: Sequence[Attempt]) -> Reply:
        return self._answer(_conversation(task, prompt.ASK_FOR_GOAL, rejected, "goal"))

    def write_program(self, task: Task, failed: Sequence[Attempt]) -> Reply:
        reply = self._answer(_conversation(task, prompt.program_request(task), failed, "program"))
        return Reply(f"{reply.source}\n", reply.usage)

    def _answer(self, messages: list[MessageParam]) -> Reply:
        require_confinement(self.name)
        usage, text = Usage(), ""
        for _ in range(MOST_PAUSES + 1):
            message = self._service.send(self.name, prompt.system_text(), messages, self._max_tokens)
            usage += _usage(message)
            text += "".join(block.text for block in message.content if block.type == "text")
            if message.stop_reason != "pause_turn":
                break
            messages = [*messages, message.to_param()]
        if message.stop_reason == "max_tokens":
            self._max_tokens = _MOST_MAX_TOKENS
        if message.stop_reason not in _FINISHED:
            what = _UNFINISHED.get(message.stop_reason or "", f"stopped early ({message.stop_reason})")
            why = message.stop_details and (message.stop_details.explanation or message.stop_details.category)
            ask_again = message.stop_reason not in ("refusal", "model_context_window_exceeded")
            raise NoAnswer(f"{self.name} {what}" + (f": {why}" if why else "."), usage, ask_again)
        return reply_in(text, self.name, usage)


def _conversation(task: Task, request: str, failed: Sequence[Attempt], what: str) -> list[MessageParam]:
    """Each round extends the last one's messages, so all but the newest turns come from the cache."""
    opening: list[ImageBlockParam | TextBlockParam] = []
    if task.picture:
        opening.append(_image(task.picture))
    opening += [_text(prompt.task_text(task), cached=True), _text(request, cached=not failed)]
    messages: list[MessageParam] = [{"role": "user", "content": opening}]
    for number, attempt in enumerate(failed, 1):
        report = _text(prompt.failure_text(attempt, what), cached=number == len(failed))
        messages.append({"role": "assistant", "content": [_text(prompt.fenced(attempt.source))]})
        messages.append({"role": "user", "content": [*map(_image, attempt.frames), report]})
    return messages


def _image(png: bytes) -> ImageBlockParam:
    data = base64.b64encode(png).decode()
    return {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}}


def _text(text: str, cached: bool = False) -> TextBlockParam:
    block: TextBlockParam = {"type": "text", "text": text}
    if cached:
        block["cache_control"] = {"type": "ephemeral"}
    return block


def _usage(message: Message) -> Usage:
    counts = message.usage
    return Usage(
        counts.input_tokens or 0,
        counts.output_tokens or 0,
        counts.cache_read_input_tokens or 0,
        counts.cache_creation_input_tokens or 0,
    )
