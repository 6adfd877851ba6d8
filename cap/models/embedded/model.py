"""The embedded model: a small language model that completes a page of examples, within a grammar."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from caprig.cap.models.embedded.engine import Engine
from caprig.cap.models.embedded.examples import as_example, nearest_examples
from caprig.cap.models.embedded.grammar import goal_source
from caprig.cap.models.embedded.own_skills import as_calls, demonstration, take_skills
from caprig.cap.models.embedded.writing import GOAL, PROGRAM, REFUSE, Form, write
from caprig.cap.models.interface import Attempt, NoAnswer, Reply, Task, Usage

CAVEAT = (
    "The embedded model is small. It takes simple instructions, and refuses words that it cannot place. "
    "For anything harder, set ANTHROPIC_API_KEY to use Claude."
)
_EXAMPLES = 4
_EXAMPLES_WITH_GOALS = 3
_OWN_EXAMPLES = 2
"""The user's confirmed programs come last, where a small model heeds them most."""
_MOST_GOAL_CHARACTERS = 600


class EmbeddedModel:
    """`weights` is called for the GGUF file when the first choice has to be made."""

    def __init__(self, name: str, weights: Callable[[], Path], threads: int | None = None) -> None:
        self.name = name
        self.caveat: str | None = CAVEAT
        self._weights, self._threads = weights, threads

    def write_goal(self, task: Task, rejected: Sequence[Attempt]) -> Reply:
        return self._write(replace(task, goal=None), GOAL, rejected)

    def write_program(self, task: Task, failed: Sequence[Attempt]) -> Reply:
        return self._write(task, PROGRAM, failed)

    @cached_property
    def _engine(self) -> Engine:
        return Engine(self._weights(), self._threads)

    def _write(self, task: Task, form: Form, failed: Sequence[Attempt]) -> Reply:
        usage = Usage()

        def choose(written: Sequence[str], options: Sequence[str]) -> str:
            nonlocal usage
            by_spelling = {_unquoted(line): line for line in options}
            prompt = page(task, form) + "".join(f"{_unquoted(line)}\n" for line in written)
            spelling, spent = self._engine.choose(prompt, list(by_spelling))
            usage += spent
            return by_spelling[spelling]

        source = write(task, form, choose, failed)
        if source is None:
            raise NoAnswer("The embedded model has nothing new to try.", usage)
        return Reply(source, usage)


def page(task: Task, form: Form) -> str:
    """The text that the model continues: the nearest examples, then the task."""
    goal = task.goal if task.goal and len(task.goal) <= _MOST_GOAL_CHARACTERS else None
    examples = nearest_examples(task.instruction, task.objects, _EXAMPLES_WITH_GOALS if goal else _EXAMPLES)
    examples += filter(None, (as_example(solved, task.skills) for solved in task.examples[-_OWN_EXAMPLES:]))
    called, lines = {mention.value for mention in take_skills(task.instruction, task.skills)[1]}, []
    for summary, call in (demonstration(skill) for skill in task.skills if skill.name in called):
        lines += [_comment(summary), _inert(call)]
    for example in examples:
        if goal and not example.plan:
            continue
        lines += _heading(example.instruction, goal and goal_source(example.plan))
        lines += [_unquoted(form.line(step)) for step in example.plan] or [REFUSE]
    return "\n".join([*lines, *_heading(task.instruction, goal), ""])


def _heading(instruction: str, goal: str | None) -> list[str]:
    return [
        _comment(instruction.lower().rstrip(". ")),
        *([_comment(f"goal: {_unquoted(as_calls(goal))}")] if goal else []),
    ]


def _comment(text: str) -> str:
    return "# " + _inert(text)


def _unquoted(line: str) -> str:
    """Opening a quote would commit the model to a name before it has seen which names are on offer."""
    return _inert(line.replace('"', ""))


def _inert(text: str) -> str:
    """One line, with nothing in it that llama.cpp would read as a control token or reject as Unicode."""
    return re.sub(r"<(?=[^\s=])", "< ", " ".join(text.encode(errors="replace").decode().split()))
