"""Having a model write the goal, before any program exists."""

from dataclasses import replace

from caprig.cap.models.interface import Attempt, Model, NoAnswer, Task, Usage
from caprig.cap.program.source import refusal_in
from caprig.cap.rehearsal.goal_vetting import vet_goal
from caprig.cap.rehearsal.goals import GoalError
from caprig.cap.rehearsal.setup import Setup

_GOAL_TRIES = 3


class NoGoalError(Exception):
    """The model refused the instruction, or wrote no goal that can be used."""

    def __init__(self, reason: str, usage: Usage) -> None:
        super().__init__(reason)
        self.usage = usage


def write_goal(model: Model, task: Task, setup: Setup, seed: int) -> tuple[str, Usage]:
    """A goal that passes the static check and can be bound to the layout. The model sees no program."""
    rejected: list[Attempt] = []
    usage, problem = Usage(), ""
    for _ in range(_GOAL_TRIES):
        try:
            reply = model.write_goal(task, rejected)
        except NoAnswer as error:
            usage, problem = usage + error.usage, str(error)
            if error.ask_again:
                continue
            raise NoGoalError(f"The model wrote no goal: {error}", usage) from error
        usage, goal = usage + reply.usage, reply.source.strip()
        if (reason := refusal_in(goal)) is not None:
            raise NoGoalError(f"The model refused the instruction: {reason}", usage)
        try:
            vet_goal(replace(setup, goal=goal), seed)
        except GoalError as error:
            rejected.append(Attempt(goal, problem := str(error)))
        else:
            return goal, usage
    raise NoGoalError(
        f"The model wrote no usable goal in {_GOAL_TRIES} tries. {problem} Give one with --goal.", usage
    )
