"""Where to take the tool, for views of the board that pin the camera's pose down."""

import math

import numpy as np

from caprig.robot.geometry.transforms import Array, rotation_from_vector, rotation_z, transform

_TILT, _TWIST = math.radians(18), math.radians(25)
_SHIFT = 0.04
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_FARTHEST_PIVOT = 0.25


def proposed_poses(T_base_tool: Array, on_wrist: bool, count: int = 20) -> list[Array]:
    """The present pose, then tilts all round it, each with a twist and a shift. None is lower than it.

    They are within 12 cm and 31 degrees of it. The caller leaves out those that the arm cannot reach.
    """
    # A wrist camera swings round a point towards the table, which keeps the board in view.
    pivot = np.array([0, 0, min(0.7 * max(T_base_tool[2, 3], 0), _FARTHEST_PIVOT) * on_wrist])
    poses = [T_base_tool]
    for index in range(1, count):
        heading, swing = 2 * math.pi * index / (count - 1), index * _GOLDEN_ANGLE
        tilt = _TILT * (1.0 if index % 3 else 0.5) * np.array([math.cos(heading), math.sin(heading), 0])
        turn = rotation_from_vector(tilt) @ rotation_z(_TWIST * math.sin(swing))
        pose = T_base_tool @ transform(pivot - turn @ pivot, turn)
        pose[:2, 3] += _SHIFT / (1 + on_wrist) * np.array([math.cos(2 * swing), math.sin(2 * swing)])
        pose[2, 3] = T_base_tool[2, 3] + 1.5 * _SHIFT * (index % 4) / 3
        poses.append(pose)
    return poses
