"""The paths on which a held container tips its contents into another, with its lip over the opening."""

import math
from collections.abc import Iterator

import numpy as np

from caprig.robot.geometry.transforms import (
    Array,
    apply,
    cross,
    invert,
    rotation_from_vector,
    rotation_vector,
    transform,
)
from caprig.robot.motion.envelopes import outer_corners
from caprig.robot.objects.solid import Solid
from caprig.skills.planning.hand_model import MARGIN, HandModel
from caprig.skills.planning.obstacles import TABLE, UP, Obstacles, shifted

_TILTS = np.radians(np.linspace(0, 125, 11))
"""The last is steep enough for anything that slides on a straight wall."""
_HEADINGS = np.radians(np.arange(0, 360, 30))
_FLOWING = math.radians(55)
_HIGHEST, _HIGHEST_FLOWING = 0.2, 0.07
"""Of the lip over the rim."""
_SHORT_OF_THE_MIDDLE = 0.35
"""What falls flies on, so the lip stays back by this share of the opening's radius."""
_ARCHES, _STEPS = (0.05, 0.1, 0.17, 0.25), 16
_ROOM = 3 * MARGIN


def pours(
    source: Solid,
    T_base_tool: Array,
    width: float,
    target: Solid,
    obstacles: Obstacles,
    hand: HandModel,
    towards: Array,
) -> Iterator[Array]:
    """The tool's poses (n, 4, 4) from level to tipped, for the hand as it is on the source. Best first.

    The contents had best flow along `towards`.
    """
    found, everything = [], obstacles.plus(TABLE)
    T_source_tool, body = invert(source.T_base_solid) @ T_base_tool, outer_corners(source.model)
    for side in (np.array([math.cos(angle), math.sin(angle), 0.0]) for angle in _HEADINGS):
        # The fingers must stay out of the stream.
        if (T_base_tool[:3, 2] @ side < -0.3) or _hand_bars_the_mouth(source, T_base_tool, width, side, hand):
            continue
        lip = source.opening_centre + side * source.reach(side)
        for turn in (0.0, *(sign * k * math.pi / 6 for k in range(1, 6) for sign in (1, -1))):
            R_turn = rotation_from_vector(turn * UP)
            aim = (
                target.opening_centre
                - _SHORT_OF_THE_MIDDLE * target.inner_half(math.inf).min() * R_turn @ side
            )
            tips = (transform(aim, R_turn @ rotation_from_vector(tilt * cross(UP, side))) for tilt in _TILTS)
            poses = shifted(
                np.array([T @ transform(-lip) @ source.T_base_solid for T in tips]), _HIGHEST * UP
            )
            shares = np.minimum(
                everything.cast(body, poses, -_HIGHEST * UP, _ROOM)[0],
                hand.cast(everything, poses @ T_source_tool, width, -_HIGHEST * UP, 2 * _ROOM),
            )
            heights = np.maximum(_HIGHEST * (1 - shares), _ROOM)
            # It only comes down as it tips, so that the path between two poses is free too.
            heights = np.maximum.accumulate(np.maximum(heights, np.append(heights[0], heights[:-1]))[::-1])[
                ::-1
            ]
            if shares.min() > 0 and (fall := heights[_TILTS > _FLOWING].mean()) < _HIGHEST_FLOWING:
                path = shifted(poses, np.outer(heights - _HIGHEST, UP)) @ T_source_tool
                found.append(
                    (
                        fall
                        + 0.01 * abs(turn)
                        - 0.04 * towards @ R_turn @ side
                        + 0.05 * max(path[:, 2, 2].max(), 0.0),
                        path,
                    )
                )
    return (path for _, path in sorted(found, key=lambda one: one[0]))


def level_way(
    source: Solid, T_start: Array, T_end: Array, width: float, obstacles: Obstacles, hand: HandModel
) -> Array | None:
    """The tool's poses on the lowest free arch to where the tipping starts. The source stays level."""
    turn = rotation_vector(T_end[:3, :3] @ T_start[:3, :3].T)
    T_tool_source, shares = invert(T_start) @ source.T_base_solid, np.linspace(0, 1, _STEPS + 1)[1:]
    for height in _ARCHES:
        # It rises before it goes sideways.
        along = shares**2 * (3 - 2 * shares)
        points = (
            T_start[:3, 3]
            + np.outer(along, (T_end - T_start)[:3, 3])
            + np.outer(4 * shares * (1 - shares), height * UP)
        )
        poses = np.array(
            [
                transform(p, rotation_from_vector(k * turn) @ T_start[:3, :3])
                for p, k in zip(points, along, strict=True)
            ]
        )
        room = np.minimum(
            obstacles.gaps(outer_corners(source.model), poses @ T_tool_source, _ROOM),
            hand.gaps(obstacles.plus(TABLE), poses, width, _ROOM),
        )
        if room[1:].min() > 0.8 * _ROOM and room[0] > 0:
            return poses
    return None


def _hand_bars_the_mouth(
    source: Solid, T_base_tool: Array, width: float, side: Array, hand: HandModel
) -> bool:
    """Contents leave along the wall on that side, and on past the lip."""
    radius = float(source.inner_half(math.inf).min())
    stream = source.opening_centre + 0.6 * radius * side + np.outer(np.linspace(-0.01, 0.06, 6), UP)
    return bool(hand.distance(apply(invert(T_base_tool), stream), width).min() < 0.4 * radius)
