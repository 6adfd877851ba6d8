"""What closing fingers catch, and where they leave it."""

import math
from collections.abc import Iterable

import numpy as np

from caprig.monitors.perception.resting import TOUCHING
from caprig.monitors.tracking.track import Track
from caprig.robot.geometry.transforms import Array, apply, invert, rotation_from_vector, transform
from caprig.robot.model.profile import Gripper
from caprig.robot.objects.solid import Solid


def caught(tracks: Iterable[Track], gripper: Gripper, T_base_tool: Array) -> Track | None:
    """The one that is most nearly between the fingers, if any is."""
    across = np.linspace(-1, 1, 21) * gripper.max_width / 2
    between = apply(T_base_tool, np.array([(0, y, z) for y in across for z in (-0.01, 0, gripper.tip)]))
    costs = {track: track.solid.distance(between) for track in tracks}
    return min(
        (track for track, distances in costs.items() if distances.min() < gripper.finger[0] / 2),
        key=lambda t: max(costs[t].min(), 0) + costs[t].mean() / 4 + 0.003 * t.solid.is_container,
        default=None,
    )


def pose_in_hand(solid: Solid, T_base_tool: Array, width: float) -> Array:
    """In the tool frame, once the fingers have closed on it to `width`."""
    T_tool_object = _gripped(solid.at(invert(T_base_tool) @ solid.T_base_solid), width)
    # Whatever was misjudged about its pose, it is not in the table.
    if (sunk := -solid.at(T_base_tool @ T_tool_object).bottom) > TOUCHING / 2:
        T_tool_object = invert(T_base_tool) @ transform((0, 0, sunk)) @ T_base_tool @ T_tool_object
    return T_tool_object


def _gripped(solid: Solid, width: float) -> Array:
    """Where closing fingers leave a solid that is posed in the tool frame."""
    if solid.is_container or not solid.model.is_exact:
        return solid.T_base_solid
    x, _, z = solid.position
    rotation = solid.rotation
    by_its_corners = solid.shape == "box" and width > solid.size[np.abs(rotation[1]).argmax()] + TOUCHING
    if not by_its_corners and (
        solid.shape == "box" or (solid.shape == "cylinder" and abs(rotation[2, 2]) < 0.5)
    ):
        # Flat pads turn the nearest face, or a lying cylinder's side, towards themselves.
        axis = (
            rotation[:, np.abs(rotation[1]).argmax()]
            if solid.shape == "box"
            else np.cross((0, 0, 1), rotation[:, 2])
        )
        rotation = rotation_from_vector((0, 0, math.atan(axis[0] / (axis[1] or 1e-9)))) @ rotation
    return transform((x, 0.0, z), rotation)
