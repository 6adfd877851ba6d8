"""The room that a wrist camera's housing takes beside the hand."""

import numpy as np

from caprig.robot.geometry.transforms import Array, transform
from caprig.robot.model.cell import Cell
from caprig.robot.objects.footprint import footprint
from caprig.robot.objects.primitives import Cylinder
from caprig.robot.objects.solid import Solid
from caprig.skills.planning.height_map import HeightMap

_SIDES, _BELOW = 0.006, 0.004


def hand_reach(cell: Cell) -> float:
    """How far the palm, and a camera on it, stand out from the tool's axis."""
    palm, housing = max(cell.arm.gripper.palm) / 2, cell.camera.housing
    return (
        max(palm, float(np.hypot(*housing.position[:2])) + housing.radius) if cell.camera.on_wrist else palm
    )


def hand_room(cell: Cell, point: Array) -> Solid:
    """What the hand may take up round a point, seen from above, whichever way it is turned."""
    across = 2 * hand_reach(cell)
    return Solid(Cylinder((across, across, cell.arm.gripper.tool_offset)), transform(point))


def lowest_with_housing(cell: Cell, terrain: HeightMap, T_base_tool: Array, shifts: Array) -> Array:
    """For each shift (m, 2) of the hand, the least height of the tool frame at which the housing has room."""
    if not cell.camera.on_wrist:
        return np.zeros(len(shifts))
    housing = _housing(cell, T_base_tool)
    under = terrain.height_under(footprint(housing), shifts, _SIDES)
    return np.asarray(under + T_base_tool[2, 3] - housing.bottom + _BELOW)


def housing_fits(cell: Cell, terrain: HeightMap, T_base_tool: Array) -> bool:
    if not cell.camera.on_wrist:
        return True
    return bool(lowest_with_housing(cell, terrain, T_base_tool, np.zeros((1, 2)))[0] <= T_base_tool[2, 3])


def _housing(cell: Cell, T_base_tool: Array) -> Solid:
    housing = cell.camera.housing
    return housing.at(T_base_tool @ transform((0, 0, -cell.arm.gripper.tool_offset)) @ housing.T_base_solid)
