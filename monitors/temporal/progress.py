"""Noticing a program that repeats itself without getting nearer its goal."""

from collections import Counter
from collections.abc import Hashable

from caprig.monitors.conditions.judge import Judge
from caprig.monitors.conditions.terms import Condition, conjuncts
from caprig.monitors.temporal.signals import Reading


def share_met(goal: Condition, judge: Judge) -> float:
    parts = list(conjuncts(goal))
    return sum(bool(judge(part).holds) for part in parts) / len(parts)


class ProgressWatch:
    def __init__(self) -> None:
        self._best = 0.0
        self._repeats: Counter[Hashable] = Counter()

    def read(self, step: Hashable, share: float | None) -> Reading:
        """After a step that moved the arm. `share` is how much of the goal is met, if there is one."""
        if share is not None and share > self._best:
            self._best = share
            self._repeats.clear()
        self._repeats[step] += 1
        gain = "" if share is None else f", and no more than {self._best:.0%} of the goal has been met"
        return Reading(
            "progress", self._repeats[step], f"the same step has run {self._repeats[step]} times{gain}"
        )
