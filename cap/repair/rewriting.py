"""Making up for what the embedded model cannot write, by rewriting its programs."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from caprig.cap.models.embedded.model import EmbeddedModel
from caprig.cap.models.interface import Attempt, Model, Reply, Task
from caprig.cap.program.source import fingerprint, refusal_in
from caprig.cap.repair.checkpoints import with_checkpoints_of

Rewrite = Callable[[str, Task, Sequence[Attempt]], str]
"""From a program as it was written, its task and the earlier failures."""


class Wrapper:
    """A model that asks another, and goes by its name."""

    def __init__(self, model: Model) -> None:
        self.name, self.caveat, self.inner = model.name, model.caveat, model


class Rewritten(Wrapper):
    """The model is shown its failures as it wrote them, so that it does not write them again."""

    def __init__(self, model: Model, rewrite: Rewrite) -> None:
        super().__init__(model)
        self._rewrite = rewrite
        self._as_written: dict[str, str] = {}

    def write_goal(self, task: Task, rejected: Sequence[Attempt]) -> Reply:
        return self.inner.write_goal(task, rejected)

    def write_program(self, task: Task, failed: Sequence[Attempt]) -> Reply:
        own = [replace(a, source=self._as_written.get(fingerprint(a.source), a.source)) for a in failed]
        reply = self.inner.write_program(task, own)
        if refusal_in(reply.source) is not None:
            return reply
        source = self._rewrite(reply.source, task, failed)
        self._as_written[fingerprint(source)] = reply.source
        return replace(reply, source=source)


def keeping_checkpoints(model: Model) -> Model:
    """The embedded model writes no checkpoints, so those of the program that it repairs are added."""
    return Rewritten(model, _with_first_checkpoints) if isinstance(model, EmbeddedModel) else model


def is_embedded(model: Model) -> bool:
    return is_embedded(model.inner) if isinstance(model, Wrapper) else isinstance(model, EmbeddedModel)


def _with_first_checkpoints(source: str, _: Task, failed: Sequence[Attempt]) -> str:
    return with_checkpoints_of(failed[0].source, source) if failed else source
