"""Where an object comes to rest when lowered into a container: on the floor, the walls or the contents."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from caprig.robot.geometry.transforms import Array, Mask, cross, rotation_from_vector, rotation_z
from caprig.robot.motion.envelopes import outer_corners
from caprig.robot.objects.footprint import depth_within, footprint, separation
from caprig.robot.objects.solid import Solid
from caprig.skills.planning.grasps import weight_of
from caprig.skills.planning.hand_model import MARGIN
from caprig.skills.planning.obstacles import UP, Obstacles, grid, shifted
from caprig.skills.planning.ranking import best_of_each

_STEPS_ACROSS, _LEAST_STEP = 8, 0.005
_MOST_KEPT = 48
_TIGHT, _UNSTEADY, _PERCHED = 0.06, 0.3, 0.05
_STEEP_WALLED = 0.8
"""The width of the floor as a share of the opening's. Between such walls things are packed."""
_LOOSE, _MANY, _FILLING = 0.02, 12, 0.7
_TILTS = np.radians([20, 35, 50, 70, 90])
_PER_TILT, _PER_NEWTON = 0.01, 0.03
"""Something heavy that leans in a light container shoves it away."""
_FOOTHOLDS = 2 * MARGIN * np.array([(1.0, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)])
_POINT = np.zeros((1, 3))


class Landings(NamedTuple):
    """n poses of an object. One that will not do has an infinite cost."""

    poses: Array
    costs: Array
    is_firm: Mask
    exits: Array | None = None
    """(n, 3): the only way off each, where it is on a peg."""


def land_inside(
    solid: Solid,
    container: Solid,
    contents: Sequence[Solid],
    obstacles: Obstacles,
    slot: Array | None,
    roof: float,
) -> Landings:
    """`solid` stands at the origin. In a `slot`, its points (n, 2) are all that count, and only its floor.

    It comes down from above the height `roof`.
    """
    points, costs = _over_opening(solid, container, contents) if slot is None else (slot, np.zeros(len(slot)))
    floor, body = container.floor, outer_corners(solid.model)
    start = max([roof, *(other.top for other in contents)]) + 4 * MARGIN
    fall, margin = start - floor, MARGIN if slot is None else MARGIN / 3
    poses = shifted(solid.T_base_solid, np.column_stack([points, np.full(len(points), start)]))
    shares, struck = obstacles.cast(body, poses, -fall * UP, margin)
    rises = np.maximum(fall * (1 - shares) - margin, 0.0)
    is_content = np.array([*(other in contents for other in obstacles.solids), False])[struck]
    rim = container.opening_centre[2] - floor
    is_down = np.where(is_content, slot is None, rises < (0.6 * rim if slot is None else MARGIN)) & (
        shares > 0
    )
    costs = np.where(is_down, costs + rises + solid.centre_of_mass[2], np.inf)
    landed = shifted(poses, np.outer(rises - fall, UP))
    is_firm, raised = rises < MARGIN, is_down & (rises >= MARGIN)
    is_firm[raised] = has_footing(solid, landed[raised], obstacles)
    # In a rounded bowl it stands on the walls, just above the floor.
    is_firm |= is_down & ~is_content & (rises < 0.2 * rim)
    costs += np.where(is_content, (_UNSTEADY + 2 * rises) * ~is_firm, _PERCHED * (rises > 0.3 * rim))
    # Those on the contents are kept too, since the hand may have no room for those beside them.
    kept = best_of_each(is_content.astype(np.int64), costs, _MOST_KEPT)
    costs = costs[kept]
    if slot is None:
        # Perception may be a few millimetres off, so it should land as low with more room round it.
        wide = fall * (1 - obstacles.cast(body, poses[kept], -fall * UP, 3 * MARGIN)[0]) - 3 * MARGIN
        costs += np.clip(2 * (wide - rises[kept]), 0.0, _TIGHT)
        # On a pile, the nearer to the middle of what bears it the better.
        piled = is_content[kept] & is_firm[kept]
        costs[piled] += _TIGHT * ~has_footing(solid, landed[kept[piled]], obstacles, 2.0)
    return Landings(landed[kept], costs, is_firm[kept])


def leaning_rotations(level: Solid, container: Solid, may_turn: bool) -> Iterator[tuple[Array, float]]:
    """For what is too long to lie on the floor: one end goes down. Each rotation comes with a cost."""
    corners = outer_corners(level.model) @ level.rotation[:2].T
    along = np.append(np.linalg.eigh(np.cov(corners.T))[1][:, -1], 0.0)
    length, breadth = (np.ptp(corners @ axis[:2]) for axis in (along, cross(UP, along)))
    opening = 2 * container.inner_half(math.inf).min()
    if length < max(1.3 * breadth, opening / 2):
        return
    first = container.yaw - math.atan2(along[1], along[0])
    for tilt in (sign * tilt for tilt in _TILTS for sign in (1, -1)):
        tilted = rotation_from_vector(tilt * cross(UP, along)) @ level.rotation
        for turn in first + np.arange(8) * math.pi / 4 if may_turn else [0.0]:
            yield rotation_z(turn) @ tilted, _PER_TILT * abs(tilt) + _PER_NEWTON * weight_of(level)


def _over_opening(solid: Solid, container: Solid, contents: Sequence[Solid]) -> tuple[Array, Array]:
    """Points (n, 2) at which its weight is well within the opening, and their costs."""
    half, weight = container.inner_half(math.inf), solid.centre_of_mass[:2]
    offsets = grid(half, max(_LEAST_STEP, half.max() / _STEPS_ACROSS / (1 + bool(contents))))
    centres = container.opening_centre + offsets @ container.T_base_interior[:3, :2].T
    outline = footprint(solid)
    least = min(float(depth_within(outline, weight)), half.min() / 2)
    points = centres[container.depth_inside(centres) > least, :2] - weight
    low = container.floor - container.bottom + 2 * MARGIN
    fills_it = not contents and solid.radius > _FILLING * half.max() and np.ptp(half) < _LOOSE / 2
    if fills_it or container.inner_half(low).min() < _STEEP_WALLED * half.min():
        return points, (1.0 if fills_it else 0.2) * np.hypot(
            *(points + weight - container.opening_centre[:2]).T
        )
    # Packing against the wall and the other contents leaves the most room for whatever comes next.
    corners = np.pad(outline + points[:, None], ((0, 0), (0, 0), (0, 1))).reshape(-1, 3)
    room = container.depth_inside(corners, low).reshape(len(points), len(outline)).min(axis=1)
    apart = [np.maximum(separation(outline, footprint(other), points), 0.0) for other in contents]
    # Small parts that touch are hard to tell apart, and where many would fit they need not.
    gap = _LOOSE if _MANY * (2 * solid.radius + _LOOSE) ** 2 < 4 * half.prod() else 0.0
    spacing = np.min(apart, axis=0) - gap if apart else np.zeros(1)
    crowding = 0.15 * spacing - 2 * np.minimum(spacing, 0.0)
    return points, 0.3 * np.abs(room - max(3 * MARGIN, gap)) + crowding


def has_footing(solid: Solid, poses: Array, obstacles: Obstacles, spread: float = 1.0) -> Mask:
    """Something is just under its underside, all round the point below its centre of mass."""
    under = (solid.centre_of_mass - solid.position) * (1, 1, 0) + (MARGIN - solid.position[2]) * UP
    probes = np.vstack([shifted(poses, under + spread * foothold) for foothold in _FOOTHOLDS])
    struck = obstacles.cast(_POINT, probes, -1.7 * MARGIN * UP, 0.0)[1] >= 0
    return np.asarray(struck.reshape(len(_FOOTHOLDS), len(poses)).all(axis=0))
