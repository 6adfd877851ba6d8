"""A model that cannot write checkpoints, made to keep those of the program that it repairs."""

from collections.abc import Sequence
from dataclasses import replace

from caprig.cap.models.embedded.model import EmbeddedModel
from caprig.cap.models.interface import Attempt, Model, Reply, Task
from caprig.cap.repair.checkpoints import with_checkpoints_of
from caprig.cap.repair.tasks import refusal_in


def keeping_checkpoints(model: Model) -> Model:
    return _Keeping(model) if isinstance(model, EmbeddedModel) else model


def is_embedded(model: Model) -> bool:
    return isinstance(model, EmbeddedModel | _Keeping)


class _Keeping:
    def __init__(self, model: Model) -> None:
        self.name, self.caveat, self._model = model.name, model.caveat, model
        self._as_written: dict[str, str] = {}

    def write_goal(self, task: Task, rejected: Sequence[Attempt]) -> Reply:
        return self._model.write_goal(task, rejected)

    def write_program(self, task: Task, failed: Sequence[Attempt]) -> Reply:
        own = [
            replace(attempt, source=self._as_written.get(attempt.source, attempt.source))
            for attempt in failed
        ]
        reply = self._model.write_program(task, own)
        if not failed or refusal_in(reply.source) is not None:
            return reply
        source = with_checkpoints_of(failed[0].source, reply.source)
        self._as_written[source] = reply.source
        return replace(reply, source=source)
