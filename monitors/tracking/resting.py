"""What rests on what, from geometry alone."""

import math
from collections.abc import Iterable

import numpy as np

from caprig.monitors.tracking.fitting import is_flat
from caprig.monitors.tracking.surface import surface_points
from caprig.robot.geometry.transforms import transform
from caprig.robot.objects.containers import WALL
from caprig.robot.objects.drawer import Drawer
from caprig.robot.objects.footprint import footprint, separation
from caprig.robot.objects.solid import Solid

TOUCHING = 0.005
_OVERLAP = 0.002


def surface_under(solid: Solid, other: Solid) -> float | None:
    """The height of the part of `other` that `solid` would meet if lowered, if it would meet any."""
    if math.dist(solid.position[:2], other.position[:2]) > solid.radius + other.radius:
        return None
    cabinet = other.cabinet if isinstance(other, Drawer) else None
    if cabinet and solid.bottom > cabinet.top - TOUCHING and surface_under(solid, cabinet):
        return cabinet.top
    outline = footprint(solid)
    if separation(outline, footprint(other)) > -_OVERLAP:
        return None
    if other.is_container:
        corners = np.pad(outline, ((0, 0), (0, 1)))
        sunk = solid.bottom < other.top - TOUCHING
        if other.depth_inside(solid.position[None] if sunk else corners, other.size[2]).min() > 0:
            return other.bottom + WALL if solid.radius < other.radius else None
    return other.top


def lowered(solid: Solid, others: Iterable[Solid], most: float = math.inf) -> Solid:
    """The solid set down on what is under it, if that is no further than `most`."""
    heights = (surface_under(solid, other) for other in others)
    floor = max((h for h in heights if h is not None and h < solid.bottom + TOUCHING), default=0.0)
    drop = solid.bottom - floor
    return solid.at(transform((0, 0, -drop)) @ solid.T_base_solid) if abs(drop) <= most else solid


def bears(other: Solid, solid: Solid) -> bool:
    """Whether `solid` rests on `other`."""
    if (height := surface_under(solid, other)) is None or other.bottom > solid.position[2]:
        return False
    if abs(solid.bottom - height) < TOUCHING and (is_flat(other) or other.is_container):
        return True
    if is_flat(solid) and is_flat(other) and "sphere" not in (solid.shape, other.shape):
        return False
    # Something is tilted or round: look for a contact on the underside of one or the top of the other.
    points, normals = surface_points(solid, 0.0)
    under = points[normals[:, 2] < -0.5]
    points, normals = surface_points(other, 0.0)
    over = points[normals[:, 2] > 0.5]
    gaps = np.concatenate(
        [other.distance(under[under[:, 2] > other.bottom + 2 * WALL]), solid.distance(over)]
    )
    return bool(gaps.min(initial=1.0) < TOUCHING and other.position[2] < solid.position[2])
