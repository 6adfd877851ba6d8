"""Running a user's own test on poses that are off by as much as perception may be."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from caprig.robot.geometry.transforms import Array, quaternion, rotation_from_quaternion, rotation_from_vector
from caprig.skills.api.channel import Json, ask

_Change = dict[str, tuple[Array, Array]]
"""For some objects, a shift and a rotation vector."""
_NONE: Array = np.zeros(3)


@dataclass
class _Trial:
    states: dict[str, Json] = field(default_factory=dict)
    change: _Change = field(default_factory=dict)


_trials: list[_Trial] = []


def pose_of(name: str) -> tuple[Json, Json]:
    """An object's position and quaternion, as the test that is running should see them."""
    trial = _trials[-1] if _trials else _Trial()
    if name not in trial.states:
        trial.states[name] = ask("describe", obj=name)
    state = trial.states[name]
    if name not in trial.change:
        return state["position"], state["quaternion"]
    shift, turn = trial.change[name]
    rotation = rotation_from_vector(turn) @ rotation_from_quaternion(state["quaternion"])
    return state["position"] + shift, quaternion(rotation)


def across_errors(test: Callable[[], object]) -> tuple[bool | None, list[str]]:
    """Its result, or None if an error changes that, and the objects whose poses it read."""
    _trials.append(trial := _Trial())
    try:
        holds = bool(test())
        for change in list(_changes(trial.states)):
            trial.change = change
            if bool(test()) != holds:
                return None, list(trial.states)
        return holds, list(trial.states)
    finally:
        _trials.pop()


def _changes(states: dict[str, Json]) -> Iterator[_Change]:
    """Each object alone, and then all together, as an error of calibration moves them."""
    axes, together = np.eye(3), 0.0
    for name, state in states.items():
        alone, together, yaw, may_be_inverted = state["errors"]
        for sign in (1, -1) if alone else ():
            yield from ({name: (sign * alone * axis, _NONE)} for axis in axes)
            yield {name: (_NONE, sign * yaw * axes[2])}
        if may_be_inverted:
            yield {name: (_NONE, math.pi * axes[0])}
    for sign, axis in product((1, -1), axes[:2]) if together else ():
        yield dict.fromkeys(states, (sign * together * axis, _NONE))
