"""Grasps with the hand leaning outwards, which reach further than those from straight above."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from caprig.robot.geometry.transforms import Array, pointing_down, rotation_from_vector, transform
from caprig.robot.model.profile import Gripper
from caprig.robot.motion.kinematics import Kinematics
from caprig.robot.objects.solid import Solid
from caprig.skills.planning.grasps import Grasp, tool_heights
from caprig.skills.planning.height_map import HeightMap

_LEANS = (0.35, 0.55)
_WAY_DOWN = 0.08
_UNDER_PALM = 0.003
_SIDEWAYS = math.cos(math.radians(50))


def can_come_down(kinematics: Kinematics, T_base_tool: Array) -> bool:
    """Whether the arm is long enough for the pose, and for the way down to it."""
    ends = T_base_tool, transform((0, 0, _WAY_DOWN)) @ T_base_tool
    return all(kinematics.solve(T, kinematics.natural_guess(T, kinematics.home)) is not None for T in ends)


def is_far(kinematics: Kinematics, point: Array) -> bool:
    """Too far from the base for a hand that points straight down."""
    return not can_come_down(kinematics, transform(point, pointing_down(math.atan2(point[1], point[0]))))


def leaning(upright: Iterable[Grasp], solid: Solid, terrain: HeightMap, gripper: Gripper) -> Iterator[Grasp]:
    """Those that have room, least leaning first. The hand turns about the line between its pads."""
    outward, upright = solid.position[:2] / np.linalg.norm(solid.position[:2]), list(upright)
    for lean in _LEANS:
        for grasp in upright:
            along = float(grasp.T_base_tool[:2, 0] @ outward)
            if abs(along) < _SIDEWAYS:
                continue
            T = grasp.T_base_tool @ transform(
                rotation=rotation_from_vector((0, math.copysign(lean, along), 0))
            )
            back = -T[:3, 2]
            into_palm = solid.reach(back) + (solid.position - T[:3, 3]) @ back - gripper.throat + _UNDER_PALM
            lowest = terrain.lowest_tool(gripper, T, grasp.opening, np.zeros((1, 2)))[0]
            T[2, 3] = max(T[2, 3] + max(into_palm, 0.0) / back[2], lowest)
            if T[2, 3] <= tool_heights(solid, gripper)[1]:
                yield replace(grasp, T_base_tool=T)
