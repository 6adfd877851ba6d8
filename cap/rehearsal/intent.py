"""What an episode was meant to move, from its goal and from the skills that its program called."""

from collections.abc import Iterable, Iterator

from caprig.cap.rehearsal.goals import BoundGoal
from caprig.cap.rehearsal.trace import Step
from caprig.monitors.conditions import terms
from caprig.monitors.conditions.judge import Judge
from caprig.sim.grading.mishaps import Intent

_PUSHES = ("stroke", "nudge")
"""The steps in which a skill pushes an object on purpose, or a row of `count`."""


def intent_of(goal: BoundGoal | None, steps: Iterable[Step]) -> Intent:
    pushes = tuple((s.start, s.end, int(s.arguments.get("count", 1))) for s in steps if s.skill in _PUSHES)
    if goal is None:
        return Intent(pushes=pushes)
    judge, moved, turned = Judge(goal.start, goal.work_area), set[str](), set[str]()
    for condition in terms.conjuncts(goal.condition):
        # What is already as the goal wants it is asked to stay.
        if not judge(condition).holds:
            for part in _parts(condition):
                moved.update(_subjects(part))
                turned.update(_subjects(part) if isinstance(part, terms.Upright | terms.Custom) else ())
    return Intent(frozenset(moved), frozenset(turned), pushes)


def _parts(condition: terms.Condition) -> Iterator[terms.Condition]:
    yield condition
    for part in getattr(condition, "parts", ()):
        yield from _parts(part)


def _subjects(condition: terms.Condition) -> tuple[str, ...]:
    """Not the object that a place is given by."""
    if isinstance(condition, terms.IsAt | terms.Holding | terms.Upright):
        return (condition.obj,)
    return condition.objs if isinstance(condition, terms.Stacked | terms.LinedUp | terms.Custom) else ()
