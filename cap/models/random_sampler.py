"""The baseline for the embedded model: the same grammar, with dice in place of the model."""

import random
from collections.abc import Sequence
from dataclasses import replace

from caprig.cap.models.embedded.writing import GOAL, PROGRAM, Form, write
from caprig.cap.models.interface import Attempt, NoAnswer, Reply, Task


class RandomSampler:
    """Draws each line uniformly from those that the embedded model would be offered."""

    name = "random sampling"
    caveat: str | None = "This is a baseline that chooses at random, not a language model."

    def __init__(self, seed: int) -> None:
        self._random = random.Random(seed)

    def write_goal(self, task: Task, rejected: Sequence[Attempt]) -> Reply:
        return self._write(replace(task, goal=None), GOAL, rejected)

    def write_program(self, task: Task, failed: Sequence[Attempt]) -> Reply:
        return self._write(task, PROGRAM, failed)

    def _write(self, task: Task, form: Form, failed: Sequence[Attempt]) -> Reply:
        source = write(task, form, lambda _, options: self._random.choice(options), failed)
        if source is None:
            raise NoAnswer("The grammar has nothing new to offer.")
        return Reply(source)
