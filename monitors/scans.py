"""An object of no simple shape, known by the points that the camera saw of it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from caprig.robot.footprint import footprint
from caprig.robot.geometry import Array, apply, rotation_z, transform, vec3
from caprig.robot.shapes import Solid

FEWEST_POINTS = 20
_GRAIN = 0.0025
"""One point is kept for each cube of this size."""


@dataclass(frozen=True, eq=False)
class Scan(Solid):
    """A `mesh` whose points move with its box."""

    local_points: Array

    @property
    def points(self) -> Array:
        """(n, 3), in the base frame."""
        return apply(self.T_base_solid, self.local_points)


def scanned(box: Solid, points: Array) -> Solid:
    """The box with these points (n, 3) on it, if they are enough to tell a shape by."""
    if len(points) < FEWEST_POINTS:
        return box
    kept = np.unique(np.floor(points / _GRAIN), axis=0, return_index=True)[1]
    return Scan("mesh", box.size, box.T_base_solid, box.to_local(points[kept]))


def box_round(solids: Sequence[Solid]) -> Solid:
    """The smallest upright `mesh` that holds them."""
    corners = [np.insert(footprint(solid), 2, solid.top, axis=1) for solid in solids]
    return box_of(np.vstack(corners), min(solid.bottom for solid in solids))


def box_of(points: Array, bottom: float) -> Solid:
    """The smallest upright `mesh` that starts at this height and holds the points (n, 3)."""
    centre, extents, degrees = cv2.minAreaRect((points[:, :2] * 1000).astype(np.float32))
    height = max(float(points[:, 2].max()) - bottom, _GRAIN)
    T_base_box = transform((*np.divide(centre, 1000), bottom + height / 2), rotation_z(math.radians(degrees)))
    return Solid("mesh", vec3((*np.maximum(np.divide(extents, 1000), _GRAIN), height)), T_base_box)
