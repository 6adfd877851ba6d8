"""Claude, or any model behind the Messages API, as a writer of goals and programs."""

import base64
from collections.abc import Sequence

from anthropic.types import ImageBlockParam, Message, MessageParam, TextBlockParam

from caprig.cap.models import prompt
from caprig.cap.models.extraction import extract_code
from caprig.cap.models.interface import Attempt, NoAnswer, Reply, Task, Usage
from caprig.cap.models.service import Service
from caprig.cap.program.trust import require_confinement

MOST_PAUSES = 4
_FINISHED = ("end_turn", "stop_sequence")
_UNFINISHED = {
    "max_tokens": "was cut off at the token limit",
    "model_context_window_exceeded": "was cut off: the conversation has filled its context window",
    "refusal": "declined to answer",
    "tool_use": "asked for a tool, and was given none",
    "pause_turn": f"paused more than {MOST_PAUSES} times without finishing",
}


class Claude:
    def __init__(self, name: str, service: Service) -> None:
        self.name = name
        self.caveat: str | None = None
        self._service = service

    def write_goal(self, task: Task, rejected: Sequence[Attempt]) -> Reply:
        return self._answer(_conversation(task, prompt.ASK_FOR_GOAL, rejected, "goal"))

    def write_program(self, task: Task, failed: Sequence[Attempt]) -> Reply:
        reply = self._answer(_conversation(task, prompt.program_request(task), failed, "program"))
        return Reply(f"{reply.source}\n", reply.usage)

    def _answer(self, messages: list[MessageParam]) -> Reply:
        require_confinement(self.name)
        usage, text = Usage(), ""
        for _ in range(MOST_PAUSES + 1):
            message = self._service.send(self.name, prompt.system_text(), messages)
            usage += _usage(message)
            text += "".join(block.text for block in message.content if block.type == "text")
            if message.stop_reason != "pause_turn":
                break
            messages = [*messages, message.to_param()]
        if message.stop_reason not in _FINISHED:
            what = _UNFINISHED.get(message.stop_reason or "", f"stopped early ({message.stop_reason})")
            why = message.stop_details and (message.stop_details.explanation or message.stop_details.category)
            ask_again = message.stop_reason not in ("refusal", "model_context_window_exceeded")
            raise NoAnswer(f"{self.name} {what}" + (f": {why}" if why else "."), usage, ask_again)
        if (code := extract_code(text)) is None:
            said = " ".join(text.split())[:300]
            raise NoAnswer(f"{self.name} gave no code. It said: {said!r}", usage, ask_again=True)
        return Reply(code, usage)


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
