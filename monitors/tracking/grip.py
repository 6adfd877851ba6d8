"""What closing fingers catch, and where they leave it."""

import math
from collections.abc import Iterable

import numpy as np

from caprig.monitors.perception.resting import TOUCHING
from caprig.monitors.tracking.track import Track
from caprig.robot.geometry.transforms import Array, apply, invert, rotation_from_vector, transform
from caprig.robot.model.profile import Gripper
from caprig.robot.objects.solid import Solid

_FEWEST_POINTS = 6
_ANGLES = np.linspace(-0.6, 0.6, 61)
_ROUGH = 0.0005
_RELUCTANCE = 0.005
"""It turns between the pads only if they close by this much for each radian."""


def caught(tracks: Iterable[Track], gripper: Gripper, T_base_tool: Array, width: float) -> Track | None:
    """The one that is most nearly between the fingers, if any is. What is too small for them comes last."""
    across = np.linspace(-1, 1, 21) * gripper.max_width / 2
    between = apply(T_base_tool, np.array([(0, y, z) for y in across for z in (-0.01, 0, gripper.tip)]))
    costs = {track: track.solid.distance(between) for track in tracks}
    return min(
        (track for track, distances in costs.items() if distances.min() < gripper.finger[0] / 2),
        key=lambda t: (
            math.hypot(*t.solid.size) < width - TOUCHING,
            max(costs[t].min(), 0) + costs[t].mean() / 4 + 0.003 * t.solid.is_container,
        ),
        default=None,
    )


def pose_in_hand(solid: Solid, gripper: Gripper, T_base_tool: Array, width: float) -> Array:
    """In the tool frame, once the fingers have closed on it to `width`."""
    T_tool_object = _gripped(solid.at(invert(T_base_tool) @ solid.T_base_solid), gripper, width)
    # Whatever was misjudged about its pose, it is not in the table.
    if (sunk := -solid.at(T_base_tool @ T_tool_object).bottom) > TOUCHING / 2:
        T_tool_object = invert(T_base_tool) @ transform((0, 0, sunk)) @ T_base_tool @ T_tool_object
    return T_tool_object


def _downhill(costs: Array) -> int:
    """The lowest that is reached from the middle without climbing. A flat ring is narrower on edge too."""
    middle = len(costs) // 2
    reached = np.empty(len(costs), bool)
    for side in (np.s_[middle:], np.s_[middle::-1]):
        reached[side] = np.cumprod(costs[side] < np.minimum.accumulate(costs[side]) + _ROUGH) > 0
    return int(np.argmin(np.where(reached, costs, np.inf)))


def _gripped(solid: Solid, gripper: Gripper, width: float) -> Array:
    """Where closing fingers leave a solid that is posed in the tool frame: centred, and square to them."""
    points = apply(solid.T_base_solid, solid.model.surface[0])
    x, y, z = points.T
    is_between = (np.abs(x) < gripper.finger[0] / 2) & (np.abs(y) < width / 2 + gripper.finger[1])
    points = points[is_between & (z < gripper.tip) & (z > -gripper.throat)]
    if len(points) < _FEWEST_POINTS:
        return solid.T_base_solid
    T_move = np.eye(4)
    # A thin wall has too few points between the pads to tell its direction.
    for axis in () if solid.is_container else (2, 0):
        turns = [rotation_from_vector(angle * np.eye(3)[axis]) for angle in _ANGLES]
        widths = np.ptp(apply(T_move, points) @ np.array([turn[1] for turn in turns]).T, axis=0)
        best = _downhill(widths + _RELUCTANCE * np.abs(_ANGLES))
        # Fingers that stopped further apart hold it by its corners.
        if width < widths[best] + TOUCHING:
            T_move = transform(rotation=turns[best]) @ T_move
    across = apply(T_move, points)[:, 1]
    if abs(np.ptp(across) - width) < 2 * TOUCHING:
        T_move[1, 3] -= (across.min() + across.max()) / 2
    return np.asarray(T_move @ solid.T_base_solid)
