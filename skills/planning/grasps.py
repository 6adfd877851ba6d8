"""Choosing a grasp from above that fits among the neighbours."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from caprig.robot.geometry.transforms import (
    Array,
    pointing_down,
    rotation_from_vector,
    rotation_z,
    transform,
    wrap,
)
from caprig.robot.model.profile import Gripper
from caprig.robot.objects.containers import BOWL_FLARE, WALL
from caprig.robot.objects.solid import Solid
from caprig.skills.planning.height_map import HeightMap
from caprig.skills.planning.pinching import holds

_SLACKS = (0.012, 0.007, 0.004)
"""The room between each finger and the object on the way down: the first of these that fits."""
_DEPTH, _SHALLOWEST = 0.015, 0.001
"""How far below the object's top the tool frame goes: by choice, and at least."""
_FIRM = 0.003
_ALIKE = 0.015
_SLIDES = np.array([0.0, 0.2, -0.2, 0.4, -0.4])
"""Offsets of the fingers from the middle of a face, as shares of its half length."""


@dataclass(frozen=True, eq=False)
class Grasp:
    T_base_tool: Array
    opening: float
    width: float
    """What the fingers should close on; 0 if that is not known."""
    force: float | None = None

    def is_like(self, T_base_tool: Array) -> bool:
        """Whether the fingers would come down in much the same places."""
        near = math.dist(self.T_base_tool[:2, 3], T_base_tool[:2, 3]) < _ALIKE
        return near and abs(float(self.T_base_tool[:3, 1] @ T_base_tool[:3, 1])) > math.cos(0.4)


@dataclass(frozen=True, eq=False)
class _Pinch:
    point: Array
    rotation: Array
    width: float


def fits_gripper(solid: Solid, gripper: Gripper) -> bool:
    if not solid.model.is_exact and holds(solid, gripper):
        return True
    return any(pinch.width + 2 * _SLACKS[-1] <= gripper.max_width + 1e-6 for pinch in _pinches(solid, 0.0))


def grasps(solid: Solid, terrain: HeightMap, gripper: Gripper, askew: bool = False) -> Iterator[Grasp]:
    """The grasps that have room, best first. `terrain` is all but the object itself.

    The last resort is `askew` to a box's faces: the fingers then turn it, or hold it by two corners.
    """
    terrain = terrain.around(solid.position, solid.radius + max(gripper.palm))
    for hold in holds(solid, gripper) if not solid.model.is_exact else ():
        T = hold.T_base_tool.copy()
        if terrain.lowest_tool(gripper, T, hold.opening, np.zeros((1, 2)))[0] <= T[2, 3]:
            yield Grasp(T, hold.opening, hold.width, firm_force(gripper))
    heading = math.atan2(solid.position[1], solid.position[0])
    preferred, highest = tool_heights(solid, gripper)
    deferred = []
    for slack in _SLACKS:
        for pinch in _askew(solid, heading) if askew else _pinches(solid, heading):
            opening = min(pinch.width + 2 * slack, gripper.max_width)
            if opening < pinch.width + 2 * _SLACKS[-1] - 1e-6:
                continue
            T = transform((*pinch.point, preferred), pinch.rotation)
            # The pads may slide along a flat face, though not round a curved one.
            along = 0.0 if askew or solid.is_round or solid.is_container else solid.reach(T[:3, 0])
            shifts = np.outer(_SLIDES * along, T[:2, 0])
            heights = np.maximum(terrain.lowest_tool(gripper, T, opening, shifts), preferred)
            best = int(np.argmin(heights + 0.01 * np.abs(_SLIDES)))
            T[:3, 3] = *(pinch.point + shifts[best]), heights[best]
            if best == 0 and T[2, 3] <= min(preferred + 0.004, highest):
                yield Grasp(T, opening, 0.0 if askew else pinch.width)
            elif T[2, 3] <= highest:
                deferred.append(Grasp(T, opening, 0.0 if askew else pinch.width))
    yield from deferred
    if solid.shape == "box" and not askew:
        yield from grasps(solid, terrain, gripper, askew=True)


def firm_force(gripper: Gripper) -> float:
    """For an object that its weight, or a touch, would turn between the pads."""
    return min(2 * gripper.force, gripper.max_force)


def half_turned(T_base_tool: Array) -> Array:
    """The same grasp with the fingers swapped."""
    return T_base_tool @ transform(rotation=rotation_z(math.pi))


def highest(grasp: Grasp, solid: Solid, gripper: Gripper) -> Grasp:
    """The same grasp, as near the top as still gives a firm hold."""
    rise = max(tool_heights(solid, gripper)[1] - _FIRM - grasp.T_base_tool[2, 3], 0.0)
    return replace(grasp, T_base_tool=transform((0, 0, rise)) @ grasp.T_base_tool)


def tool_heights(solid: Solid, gripper: Gripper) -> tuple[float, float]:
    """The preferred and the greatest height of the tool frame."""
    centre, lowest = float(solid.position[2]), solid.top - gripper.throat + 0.004
    if solid.rolls:
        # The pads must reach the widest part.
        return max(centre, lowest), max(centre + gripper.tip - 0.002, lowest)
    is_tilted = np.abs(solid.rotation[2]).max() < 0.98
    preferred = max(centre if is_tilted or solid.shape == "mesh" else solid.top - _DEPTH, centre, lowest)
    shallowest = min(_SHALLOWEST, solid.top - solid.bottom - gripper.tip - 0.0035)
    return preferred, preferred + 0.008 if is_tilted else solid.top - shallowest


def _pinches(solid: Solid, heading: float) -> Iterator[_Pinch]:
    """Ways to close on it, those that turn the hand least from `heading` first."""
    centre, fan = (
        solid.position[:2],
        [heading + k * math.pi / 12 for k in (0, 2, -2, 4, -4, 6, 1, -1, 3, -3, 5, -5)],
    )
    if solid.shape == "bowl":
        radius = float(solid.inner_half(solid.size[2] - _DEPTH)[0]) + WALL / 2
        for yaw in (angle + turn for angle in fan for turn in (0, math.pi)):
            # The hand leans with the wall, so that the bowl stays level in it.
            rotation = pointing_down(yaw) @ rotation_from_vector((math.atan(BOWL_FLARE), 0, 0))
            yield _Pinch(centre + radius * pointing_down(yaw)[:2, 1], rotation, WALL)
    elif solid.shape == "tray":
        for axis, side in ((a, s) for a in np.argsort(solid.size[:2]) for s in (1, -1)):
            outward = side * solid.rotation[:2, axis]
            point = centre + outward * (solid.size[axis] - WALL) / 2
            yield _Pinch(point, pointing_down(_across(outward)), WALL)
    elif solid.is_round:
        yield from (_Pinch(centre, pointing_down(yaw), solid.size[0]) for yaw in fan)
    else:
        if solid.shape == "cylinder":
            axis = solid.rotation[:, 2]
            directions = [np.array([-axis[1], axis[0], 0.0]), *([axis] if abs(axis[2]) < 0.2 else [])]
        else:
            directions = sorted(solid.rotation.T, key=lambda axis: abs(axis[2]))[:2]
        pinches = []
        for direction in directions:
            level = np.array([*direction[:2], 0.0]) / math.hypot(*direction[:2])
            yaw, width = _across(level), 2 * solid.reach(level)
            cost = abs(wrap(yaw - heading, math.pi)) + 50 * width + 10 * abs(direction[2])
            pinches.append((cost, _Pinch(centre, pointing_down(yaw), width)))
        yield from (pinch for _, pinch in sorted(pinches, key=lambda pair: pair[0]))


def _askew(solid: Solid, heading: float) -> Iterator[_Pinch]:
    for turn in (0.3, -0.3, 0.6, -0.6):
        for pinch in _pinches(solid, heading):
            rotation = rotation_z(turn) @ pinch.rotation
            yield _Pinch(pinch.point, rotation, 2 * solid.reach(rotation[:, 1]))


def _across(closing: Array) -> float:
    """The hand's yaw at which the fingers close along this direction."""
    return math.atan2(closing[1], closing[0]) + math.pi / 2
