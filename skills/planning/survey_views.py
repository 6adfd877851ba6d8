"""Choosing the point from which a wrist camera surveys the table, and the ways that it turns there."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np

from caprig.robot.geometry.transforms import Array, rotation_from_vector, transform
from caprig.robot.model.cell import Cell
from caprig.robot.motion.planner import CLEARANCE, PlanError, Planner
from caprig.robot.objects.primitives import Box
from caprig.robot.objects.solid import Solid
from caprig.skills.planning.viewfinder import Viewfinder, looking_down, tilt_of

_MARGIN, _LOW, _TALL = 0.08, 0.05, 0.15
"""The survey takes in low things this far outside the work area, and tall ones within it."""
_OVERLAP = 0.97
_MOST_COLUMNS = 6
_ELEVATIONS = np.radians([55, 62, 70, 80])
"""Best first: a slanting view shows the sides of things, and what stands on what."""
_RANGES = (0.62, 0.55, 0.48, 0.42)
_HEADINGS = np.radians([0, 35, -35, 70, -70])
_TWISTS = np.radians([0, 180, 90, -90])
_WIDEST = math.radians(57)
_ONE_POSTURE = 1.5
"""No joint turns further than this between two frames."""


@dataclass(frozen=True, eq=False)
class SurveyPlan:
    eye: Array
    R_base_sight: Array
    """Towards the middle of the work area."""
    postures: list[Array]
    """The joint positions for each frame."""


def unseen_space(cell: Cell) -> tuple[str, Solid]:
    """Where objects may stand before any has been seen."""
    area, height = cell.work_area, cell.camera.clear_height
    x, y = 2 * (area.half + _MARGIN)
    return "space that is not yet seen", Solid(Box((x, y, height)), transform((*area.centre, height / 2)))


@cache
def first_survey_plan(cell: Cell) -> SurveyPlan:
    """For an empty hand, above anything that may stand on the table."""
    planner = Planner(cell)
    planner.collider.surround([unseen_space(cell)])
    return survey_plan(cell, planner, Viewfinder(cell), cell.camera.clear_height)


def survey_plan(cell: Cell, planner: Planner, finder: Viewfinder, lowest: float = 0.0) -> SurveyPlan:
    """The best one that the arm can reach among the planner's obstacles, with the tool above `lowest`."""
    points = _to_be_seen(cell)
    for eye, R_base_sight in _candidates(cell, finder):
        if sights := _covering(finder, eye, R_base_sight, points):
            with suppress(PlanError):
                poses = [finder.tool_pose(eye, sight) for sight in sights]
                return SurveyPlan(eye, R_base_sight, _postures(cell, planner, poses, lowest))
    where = "camera.look_from" if cell.camera.look_from else "any point that it reaches"
    raise PlanError(
        f"the arm cannot turn its camera over the whole work area from {where}. "
        "Set another camera.look_from, a lower camera.clear_height or a smaller work_area"
    )


def _to_be_seen(cell: Cell) -> Array:
    area, grid = cell.work_area, np.array(list(product(np.linspace(-1, 1, 11), repeat=2)))
    layers = ((_MARGIN, 0.0), (_MARGIN, _LOW), (0.0, _TALL))
    return np.vstack(
        [np.column_stack([area.centre + grid * (area.half + m), np.full(len(grid), z)]) for m, z in layers]
    )


def _candidates(cell: Cell, finder: Viewfinder) -> Iterator[tuple[Array, Array]]:
    centre = np.append(cell.work_area.centre, 0.0)
    outward = math.atan2(centre[1], centre[0])
    eyes = [
        (
            centre - distance * looking_down(outward + heading, elevation),
            2 * elevation - 3 * distance + 0.3 * abs(heading),
        )
        for heading, elevation, distance in product(_HEADINGS, _ELEVATIONS, _RANGES)
    ]
    options = []
    for eye, cost in [(np.array(cell.camera.look_from), 0.0)] if cell.camera.look_from else eyes:
        direction = (centre - eye) / max(float(np.linalg.norm(centre - eye)), 1e-9)
        for twist in _TWISTS:
            sight = finder.sight(direction, outward + twist)
            options.append((cost + 0.1 * abs(twist) + tilt_of(finder.tool_pose(eye, sight)), eye, sight))
    return ((eye, sight) for _, eye, sight in sorted(options, key=lambda option: option[0]))


def _covering(finder: Viewfinder, eye: Array, R_base_sight: Array, points: Array) -> list[Array]:
    """The fewest sights, in columns and in the order to take them, that between them show all the points."""
    x, y, z = ((points - eye) @ R_base_sight).T
    pans, tilts = np.arctan2(x, z), np.arctan2(y, np.hypot(x, z))
    if max(np.abs(pans).max(), np.abs(np.arctan2(y, z)).max()) > _WIDEST:
        return []
    for columns, rows in sorted(product(range(1, _MOST_COLUMNS + 1), repeat=2), key=math.prod):
        sights: list[Array] = []
        for column, pan in enumerate(_middles(pans, columns)):
            own = tilts[np.abs(pans - pan) <= np.ptp(pans) / columns / 2 + 1e-9]
            for tilt in _middles(own if len(own) else tilts, rows)[:: 1 if column % 2 else -1]:
                turn = rotation_from_vector((0, pan, 0)) @ rotation_from_vector((-tilt, 0, 0))
                sights.append(R_base_sight @ turn)
        if np.min([finder.offsets(eye, sight, points) for sight in sights], axis=0).max() < _OVERLAP:
            return sights
    return []


def _middles(values: Array, count: int) -> Array:
    """Of `count` equal parts of their range."""
    return np.linspace(values.min(), values.max(), 2 * count + 1)[1::2]


def _postures(cell: Cell, planner: Planner, poses: list[Array], lowest: float) -> list[Array]:
    tools, width = np.array([T[:3, 3] for T in poses]), cell.arm.gripper.max_width
    if cell.workspace.room(tools).min() < 0.02 or tools[:, 2].min() < lowest + 0.02:
        raise PlanError("the tool would be out of bounds")
    postures = [planner.reach(poses[0], planner.kinematics.home, width)]
    for T_base_tool in poses[1:]:
        positions = planner.kinematics.solve(T_base_tool, postures[-1])
        if positions is None or np.abs(positions - postures[-1]).max() > _ONE_POSTURE:
            raise PlanError("the arm cannot turn the camera that far")
        postures.append(positions)
    if any(planner.collider.collision_at(positions, width, CLEARANCE) for positions in postures):
        raise PlanError("the arm would have too little room")
    return postures
