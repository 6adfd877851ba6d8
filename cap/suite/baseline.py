"""Comparing a run with an earlier one, seed by seed."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, StrictBool, ValidationError
from scipy.special import bdtr

from caprig.cap.program.failure import Failure, ran_to_its_end
from caprig.robot.errors import InputError
from caprig.robot.io.documents import Version, explain, read_bytes

SIGNIFICANCE = 0.05
"""The most that the chance of any false alarm may be, over all tasks together."""


class _Outcome(BaseModel):
    seed: int
    success: StrictBool
    failure: Failure | None = None

    @property
    def passed(self) -> bool:
        """Derived, since a report from 0.2 does not state it."""
        return self.success and ran_to_its_end(self.failure)


class EarlierTask(BaseModel):
    name: str
    hashes: dict[str, str]
    episodes: list[_Outcome]


class _File(BaseModel):
    version: Version
    tasks: list[EarlierTask]


Baseline = Mapping[str, EarlierTask]


@dataclass(frozen=True)
class Comparison:
    paired: int
    lost: tuple[int, ...]
    """The seeds that passed in the baseline and fail now."""
    gained: tuple[int, ...]
    changed: tuple[str, ...]
    """Which of the program, the scene and the set-up differ."""
    p_value: float
    adjusted_p_value: float
    dropped: bool
    passed_before: int
    """Of the paired seeds."""


def read_baseline(path: Path) -> Baseline:
    try:
        tasks = _File.model_validate_json(read_bytes(path).removeprefix(b"\xef\xbb\xbf")).tasks
    except ValidationError as error:
        problem = error.errors()[0]
        cause = f"{problem['msg']}." if problem["type"] == "json_invalid" else explain(problem, _File)
        raise InputError(f"{path} is not a suite.json that `caprig suite` wrote. {cause}") from error
    return {task.name: task for task in tasks}


def compare(
    baseline: Baseline, outcomes: Mapping[str, Mapping[int, bool]], hashes: Mapping[str, Mapping[str, str]]
) -> dict[str, Comparison]:
    """For each task that both have. Those without a seed in common are not tested, and so not counted."""
    pairs = {
        name: {old.seed: (old.passed, now[old.seed]) for old in baseline[name].episodes if old.seed in now}
        for name, now in outcomes.items()
        if name in baseline
    }

    def seeds(name: str, pair: tuple[bool, bool]) -> tuple[int, ...]:
        return tuple(sorted(seed for seed, found in pairs[name].items() if found == pair))

    moves = {name: (seeds(name, (True, False)), seeds(name, (False, True))) for name in pairs}
    raw = {name: chance_of_drop(*map(len, moves[name])) for name in pairs if pairs[name]}
    adjusted = dict(zip(raw, holm(list(raw.values())), strict=True))
    return {
        name: Comparison(
            len(pairs[name]),
            *moves[name],
            tuple(part for part, value in hashes[name].items() if baseline[name].hashes.get(part) != value),
            raw.get(name, 1.0),
            adjusted.get(name, 1.0),
            adjusted.get(name, 1.0) <= SIGNIFICANCE,
            sum(before for before, _ in pairs[name].values()),
        )
        for name in pairs
    }


def chance_of_drop(lost: int, gained: int) -> float:
    """McNemar's exact test, one-sided: of losing this many, were each changed seed a toss of a coin."""
    return float(bdtr(gained, lost + gained, 0.5)) if lost else 1.0


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction, which holds however the tasks depend on each other."""
    adjusted, highest = [1.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[index] = highest = min(max(highest, (len(p_values) - rank) * p_values[index]), 1.0)
    return adjusted


def fewest_lost(tasks: int) -> int:
    """How many seeds one of this many tasks must lose, and gain none, for its drop to be significant."""
    return math.ceil(math.log2(tasks / SIGNIFICANCE))
