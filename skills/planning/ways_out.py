"""The straight legs on which the hand leaves a pose among objects. Backwards, they are its way in."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from caprig.robot.geometry.transforms import Array, apply
from caprig.robot.motion.envelopes import envelope, outer_corners
from caprig.robot.motion.planner import CLEARANCE, PlanError
from caprig.robot.objects.solid import Solid
from caprig.skills.planning.grasps import may_swing
from caprig.skills.planning.hand_model import MARGIN, HandModel
from caprig.skills.planning.obstacles import UP, Obstacles, shifted

_HEADROOM = 2 * CLEARANCE
_LEAST_RISE, _MOST_RISE = 0.04, 0.2
_LIFTS = (4 * MARGIN, 0.045)
"""A load rises this far before it goes sideways: off its support, or over low neighbours."""
_LENGTHS = (0.09, 0.14, 0.2, 0.27, 0.35)
_STEEP = 0.96
_SIDES = np.array([(-1.0, 0, 0), (0, 1, 0), (0, -1, 0), (1, 0, 0)])


def way_out(
    hand: HandModel,
    obstacles: Obstacles,
    T_base_tool: Array,
    opening: float,
    load: Solid | None = None,
    height: float = 0.0,
) -> list[Array]:
    """Offsets from the pose, to where the arm can travel freely. One straight up aims for `height`.

    An empty hand leaves along its fingers, and a load goes up, or else sideways from under a roof.
    """
    way = next(ways_out(hand, obstacles, T_base_tool, opening, load, height), None)
    if way is None:
        raise PlanError(
            "the hand has no way in or out at ({:.3f}, {:.3f}, {:.3f})".format(*T_base_tool[:3, 3])
        )
    return way


def ways_out(
    hand: HandModel,
    obstacles: Obstacles,
    T_base_tool: Array,
    opening: float,
    load: Solid | None = None,
    height: float = 0.0,
) -> Iterator[list[Array]]:
    """All of those, best first."""
    leaver = _Leaver(hand, obstacles, T_base_tool, opening, load)
    # Straight up, a hand that leans may brush what it has room beside.
    margins = (0.0,) if load else (0.6 * MARGIN, 0.0)
    return (way for margin in margins for way in leaver.ways(height) if leaver.is_free(way, margin))


def clear_rise(hand: HandModel, obstacles: Obstacles, T_base_tool: Array, load: Solid | None) -> float:
    """After which the fingers, or the envelope of their load, pass over the neighbours."""
    lowest = envelope(load).bottom if load else T_base_tool[2, 3] - hand.gripper.tip
    highest = obstacles.highest_near(T_base_tool[:3, 3], hand.reach + (load.radius if load else 0.0))
    return float(np.clip(highest + _HEADROOM - lowest, _LEAST_RISE, _MOST_RISE))


@dataclass(frozen=True)
class _Leaver:
    _hand: HandModel
    _obstacles: Obstacles
    _T: Array
    _opening: float
    _load: Solid | None

    def ways(self, height: float) -> Iterator[list[Array]]:
        back, finger = -self._T[:3, 2], self._hand.gripper.finger[2]
        rise = clear_rise(self._hand, self._obstacles, self._T, self._load) * UP
        if self._load or back[2] > _STEEP:
            yield [max(rise[2], height - self._T[2, 3]) * UP]
            yield [rise]
        if not self._load:
            yield from ([length * back] for length in _LENGTHS if self._is_in_the_open(length * back))
            yield [rise]
            yield [finger * back, finger * back + rise]
        sides = [-self._T[:3, 3] * (1, 1, 0), *_SIDES]
        sides = [back * (1, 1, 0), *sides] if back[2] < _STEEP else sides
        may_sag = self._load and may_swing(self._load, self._T)
        for lift, side in product(np.outer(sorted(_LIFTS, reverse=bool(may_sag)), UP), sides):
            ends = (lift + length * side / np.linalg.norm(side) for length in _LENGTHS)
            yield from ([lift, end] for end in ends if self._is_in_the_open(end))

    def is_free(self, way: list[Array], least_margin: float) -> bool:
        corners = np.array([np.zeros(3), *way])
        starts, shifts = corners[:-1], np.diff(corners, axis=0)
        # Beyond its end lies the room that the travel from there needs.
        shifts[-1] *= 1 + CLEARANCE / np.linalg.norm(shifts[-1])
        poses = shifted(self._T, starts)
        margin = least_margin if len(way) == 1 else MARGIN
        if self._hand.cast(self._obstacles, poses, self._opening, shifts, margin, leaving=True).min() < 1:
            return False
        if not self._load:
            return True
        # Neighbours that it touches are no obstacle to it, though they may be seen a little too near.
        body = outer_corners(self._load.model)
        core = body - np.sign(body) * np.minimum(np.abs(body) / 2, 1.5 * MARGIN)
        poses = shifted(self._load.T_base_solid, starts)
        return bool(self._obstacles.cast(core, poses, shifts, 3 * margin, leaving=True)[0].min() == 1)

    def _is_in_the_open(self, offset: Array) -> bool:
        """Nothing is near the hand and its load there, or above them."""
        poses, up = shifted(self._T[None], offset), _MOST_RISE * UP
        if self._hand.cast(self._obstacles, poses, self._opening, up, CLEARANCE)[0] < 1:
            return False
        if not self._load:
            return True
        box = envelope(self._load)
        corners = apply(box.T_base_solid, outer_corners(box.model))
        poses = shifted(np.eye(4)[None], offset + CLEARANCE * UP)
        return bool(self._obstacles.cast(corners, poses, up, CLEARANCE)[0][0] == 1)
