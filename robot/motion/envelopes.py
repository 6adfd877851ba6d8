"""Simple shapes that stand for an object in collision checks."""

from functools import lru_cache

import numpy as np

from caprig.robot.geometry.transforms import Array, rotation_z, transform, vec3
from caprig.robot.objects.model import ObjectModel
from caprig.robot.objects.primitives import Box
from caprig.robot.objects.solid import Solid

_FEW_CORNERS = 64
_HEIGHTS, _ANGLES = np.linspace(-1, 1, 150), np.arange(150) * np.pi * (3 - 5**0.5)
_SPIRAL = np.column_stack([*np.sqrt(1 - _HEIGHTS**2) * [np.cos(_ANGLES), np.sin(_ANGLES)], _HEIGHTS])
_DIRECTIONS = np.vstack([np.eye(3), -np.eye(3), _SPIRAL])
"""Spread evenly. The corners that lie farthest along these hold a ball to within 2% of its radius."""
_YAWS = np.radians(np.arange(0, 90, 5))


@lru_cache(maxsize=1024)
def outer_corners(model: ObjectModel) -> Array:
    """(n, 3): few enough to be quick, and with nearly its own hull."""
    corners = np.unique(model.corners.round(9), axis=0)
    if len(corners) > _FEW_CORNERS:
        corners = corners[np.unique((corners @ _DIRECTIONS.T).argmax(axis=0))]
    return corners


def envelope(solid: Solid) -> Solid:
    """The box, cylinder or sphere that holds it snugly, however its own axes lie in it."""
    if solid.model.is_symmetric:
        return solid.hull()
    box = _snug_box(solid.model)
    return box.at(solid.T_base_solid @ box.T_base_solid)


@lru_cache(maxsize=1024)
def _snug_box(model: ObjectModel) -> Solid:
    few = outer_corners(model)
    principal = np.linalg.eigh(np.cov(few.T))[1]
    principal[:, 0] *= np.sign(np.linalg.det(principal))
    axes = min(*map(rotation_z, _YAWS), principal, key=lambda R: float(np.ptp(few @ R, axis=0).prod()))
    turned = model.corners @ axes
    low, high = turned.min(axis=0), turned.max(axis=0)
    return Solid(Box(vec3(high - low)), transform(axes @ (low + high) / 2, axes))
