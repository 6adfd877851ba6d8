"""Where two pads can close from above on an object that is known only by its points."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from caprig.robot.geometry.transforms import Array, pointing_down, transform
from caprig.robot.model.profile import Gripper
from caprig.robot.objects.solid import Solid

Indices = NDArray[np.intp]

_TURNS, _STEP = 12, 0.006
_DEPTHS = (0.016, 0.026, 0.036)
"""Of the fingertips, under the highest point between them."""
_LEAST_SLACK, _MOST_SLACK = 0.004, 0.014
_MARGIN = 0.003
_NARROWEST, _SHALLOWEST = 0.005, 0.007
_OVER_PALM = 0.018
"""Beside the palm, an object may reach this high. The planner keeps anything higher off the whole hand."""
_MOST = 40


@dataclass(frozen=True, eq=False)
class Hold:
    T_base_tool: Array
    width: float
    opening: float
    cost: float


@lru_cache(maxsize=8)
def holds(scan: Solid, gripper: Gripper) -> list[Hold]:
    """Best first: between flat, parallel, upright sides near its centre, with room for the fingers."""
    points = scan.surface[0]
    centre = points.mean(axis=0)
    found = [
        hold
        for yaw in np.arange(_TURNS) * math.pi / _TURNS
        for hold in _Section(scan, points, centre, pointing_down(yaw), gripper).holds()
    ]
    return sorted(found, key=lambda hold: hold.cost)[:_MOST]


class _Section:
    """The points for one yaw of the hand, from their centre: `along` the pads, and `across` between them."""

    def __init__(self, scan: Solid, points: Array, centre: Array, rotation: Array, gripper: Gripper) -> None:
        self._centre, self._rotation, self._gripper = centre, rotation, gripper
        along, across = ((points - centre)[:, :2] @ rotation[:2, :2]).T
        order = np.argsort(across)
        self._along, self._across, self._heights = along[order], across[order], points[order, 2]
        self._lowest_tips = max(
            scan.bottom + _MARGIN + 0.001, scan.top - _OVER_PALM - gripper.throat - gripper.tip
        )

    def holds(self) -> Iterator[Hold]:
        gripper = self._gripper
        for at in np.arange(self._along.min() + _STEP, self._along.max() - _STEP / 2, _STEP):
            offsets = np.abs(self._along - at)
            strip = np.flatnonzero(offsets < gripper.finger[0] / 2 + _MARGIN)
            if not len(strip):
                continue
            under_palm = self._heights[offsets < gripper.palm[0] / 2 + _MARGIN].max()
            lowest = max(self._lowest_tips, under_palm + _MARGIN - gripper.throat - gripper.tip)
            for tips in {max(float(self._heights[strip].max()) - depth, lowest) for depth in _DEPTHS}:
                yield from self._in_strip(strip[self._heights[strip] > tips - _MARGIN], at, tips)

    def _in_strip(self, strip: Indices, at: float, tips: float) -> Iterator[Hold]:
        """`strip` is all that fingers would pass on their way down. Gaps that take a finger divide it."""
        gripper, across = self._gripper, self._across[strip]
        gaps = np.diff(across, prepend=-np.inf, append=np.inf)
        for start, end in pairwise(np.flatnonzero(gaps > gripper.finger[1] + 2 * _LEAST_SLACK)):
            low, high = across[start], across[end - 1]
            beside = (min(gaps[start], gaps[end]) - gripper.finger[1]) / 2
            slack = min(_MOST_SLACK, beside, (gripper.max_width - high + low) / 2)
            if slack < _LEAST_SLACK or high - low < _NARROWEST:
                continue
            if (slipping := self._slipping(strip[start:end], at, tips)) is None:
                continue
            middle = (low + high) / 2
            point = self._centre[:2] + self._rotation[:2, :2] @ (at, middle)
            cost = slipping + 15 * math.hypot(at, middle) + 40 * (_MOST_SLACK - slack)
            T_base_tool = transform((*point, tips + gripper.tip), self._rotation)
            yield Hold(T_base_tool, float(high - low), float(high - low + 2 * slack), float(cost))

    def _slipping(self, limb: Indices, at: float, tips: float) -> float | None:
        """Grows with how much its sides slant to the pads. None if it does not span them."""
        along, across, heights = self._along[limb] - at, self._across[limb], self._heights[limb]
        third, depth = self._gripper.finger[0] / 6, heights.max() - tips
        first, last, upper = (
            across[along < -third],
            across[along > third],
            across[heights > tips + _SHALLOWEST],
        )
        if min(len(first), len(last), len(upper)) < 2:
            return None
        slants = np.abs(first[[0, -1]] - last[[0, -1]]) / (4 * third)
        # Something that narrows upwards is squeezed out of the fingers.
        taper = (upper[0] - across[0] + across[-1] - upper[-1]) / (2 * (_SHALLOWEST + _MARGIN))
        return float(slants.sum() + 1.5 * taper + 40 * max(_DEPTHS[1] - depth, 0.0))
