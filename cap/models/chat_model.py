"""Any model behind the Chat Completions API, as a writer of goals and programs."""

import base64
import sys
from collections.abc import Sequence

from openai.types.chat import ChatCompletionContentPartParam, ChatCompletionMessageParam

from caprig.cap.models import prompt
from caprig.cap.models.chat_api import ChatService, NoPictures
from caprig.cap.models.extraction import reply_in
from caprig.cap.models.interface import Attempt, NoAnswer, Reply, Task
from caprig.cap.program.trust import require_confinement
from caprig.robot.errors import InputError

_UNFINISHED = {
    "length": "was cut off at the server's token limit, or at the end of its context",
    "content_filter": "declined to answer",
    "tool_calls": "asked for a tool, and was given none",
}


class ChatModel:
    def __init__(self, name: str | None, service: ChatService) -> None:
        """Without a name, it is the server's only model."""
        self.name, self._is_named = name or f"the model at {service.host}", name is not None
        self.caveat: str | None = None
        self._service, self._sees = service, True

    def write_goal(self, task: Task, rejected: Sequence[Attempt]) -> Reply:
        return self._answer(task, prompt.ASK_FOR_GOAL, rejected, "goal")

    def write_program(self, task: Task, failed: Sequence[Attempt]) -> Reply:
        reply = self._answer(task, prompt.program_request(task), failed, "program")
        return Reply(f"{reply.source}\n", reply.usage)

    def _answer(self, task: Task, request: str, failed: Sequence[Attempt], what: str) -> Reply:
        require_confinement(self.name)
        if not self._is_named:
            if len(names := self._service.models()) != 1:
                raise InputError(
                    f"Choose a model with --model. {self._service.host} has: {', '.join(names) or 'none'}."
                )
            self.name, self._is_named = names[0], True
        try:
            text, reason, usage = self._service.send(
                self.name, self._conversation(task, request, failed, what)
            )
        except NoPictures:
            if not self._sees:
                raise
            print(f"{self.name} takes no pictures, so it gets the text alone.", file=sys.stderr)
            self._sees = False
            return self._answer(task, request, failed, what)
        if reason != "stop":
            why = _UNFINISHED.get(reason, f"stopped early ({reason})")
            raise NoAnswer(f"{self.name} {why}.", usage, ask_again=reason != "content_filter")
        return reply_in(text, self.name, usage)

    def _conversation(
        self, task: Task, request: str, failed: Sequence[Attempt], what: str
    ) -> list[ChatCompletionMessageParam]:
        messages: list[ChatCompletionMessageParam] = [
            {"role": "system", "content": prompt.system_text()},
            self._said(f"{prompt.task_text(task)}\n\n{request}", [task.picture] if task.picture else []),
        ]
        for attempt in failed:
            messages.append({"role": "assistant", "content": prompt.fenced(attempt.source)})
            messages.append(self._said(prompt.failure_text(attempt, what), attempt.frames))
        return messages

    def _said(self, text: str, pngs: Sequence[bytes]) -> ChatCompletionMessageParam:
        if not (pngs and self._sees):
            return {"role": "user", "content": text}
        urls = (f"data:image/png;base64,{base64.b64encode(png).decode()}" for png in pngs)
        parts: list[ChatCompletionContentPartParam] = [
            {"type": "image_url", "image_url": {"url": url}} for url in urls
        ]
        return {"role": "user", "content": [*parts, {"type": "text", "text": text}]}
