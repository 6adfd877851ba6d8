"""What an object in a single frame stands on or in."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from caprig.robot.objects.containers import WALL
from caprig.robot.objects.footprint import depth_within, footprint, separation
from caprig.robot.objects.solid import Solid

RESTING = 0.015
"""In a real frame, an underside this near a surface rests on it."""
_TOUCHING = 0.008
_SUNK = 0.02


class Support(NamedTuple):
    height: float
    carrier: int | None = None
    """An index into the other solids; None for the table."""
    inside: bool = False


def support_of(solid: Solid, others: Sequence[Solid], slack: float = _TOUCHING) -> Support:
    """The highest surface under the solid's centre, or under an edge that is within `slack` of it."""
    options = [Support(0.0)]
    for index, other in enumerate(others):
        if np.hypot(*(solid.position - other.position)[:2]) > solid.radius + other.radius:
            continue
        if other.is_container and solid.radius < other.radius and solid.bottom < other.top - WALL:
            if other.depth_inside(solid.position[None], other.size[2])[0] > 0:
                options.append(Support(other.floor, index, inside=True))
        elif _is_a_cup_round(solid, other):
            options.append(Support(other.bottom + WALL, index, inside=True))
        elif other.top < solid.position[2]:
            under_centre = depth_within(footprint(other), solid.position[:2]) > 0
            bridged = abs(solid.bottom - other.top) < slack
            if under_centre or (bridged and separation(footprint(solid), footprint(other)) < -0.005):
                options.append(Support(other.top, index))
    return max(options, key=lambda option: option.height)


def _is_a_cup_round(solid: Solid, other: Solid) -> bool:
    """Two things cannot share one space, so what reaches down into the middle of another shows it hollow."""
    if (other.model.is_exact and not other.is_round) or other.model.round_axes == 3:
        return False
    sunk = other.bottom + WALL / 2 < solid.bottom < other.top - _SUNK and solid.top > other.position[2]
    narrower = min(solid.size[:2]) < 0.8 * min(other.size[:2]) and solid.radius < other.radius
    return (
        sunk
        and narrower
        and bool(depth_within(footprint(other), solid.position[:2]) > min(other.size[:2]) / 4)
    )
