"""Convex outlines seen from above: (n, 2) corners, anticlockwise."""

import numpy as np

from caprig.robot.geometry.transforms import Array
from caprig.robot.objects.solid import Solid

_SIDES = 16
_TURN, _NEXT = 2 * np.pi / _SIDES, (np.arange(_SIDES) + 1) % _SIDES
_ANGLES = (np.arange(_SIDES) + 0.5) * 2 * np.pi / _SIDES
CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]) / np.cos(np.pi / _SIDES)
"""A polygon round the unit circle."""
SQUARE = np.array([(1.0, 1.0), (-1.0, 1.0), (-1.0, -1.0), (1.0, -1.0)])


def rectangle(centre: Array, half: Array, yaw: float) -> Array:
    c, s = np.cos(yaw), np.sin(yaw)
    corners: Array = centre + (SQUARE * half) @ np.array([[c, s], [-s, c]])
    return corners


def footprint(solid: Solid) -> Array:
    """An outline that holds the solid: exact for a box that lies on a face."""
    if solid.is_round:
        ring: Array = solid.position[:2] + CIRCLE * solid.radius
        return ring
    if not solid.model.is_symmetric:
        return solid.position[:2] + _outline_round(solid.model.corners @ solid.rotation[:2].T, solid.yaw)
    c, s = np.cos(solid.yaw), np.sin(solid.yaw)
    half = np.array([solid.reach(np.array([c, s, 0.0])), solid.reach(np.array([-s, c, 0.0]))])
    return rectangle(solid.position[:2], half, solid.yaw)


def _outline_round(points: Array, yaw: float) -> Array:
    """The polygon with evenly turned sides that just holds the points (n, 2)."""
    angles = yaw + np.arange(_SIDES) * 2 * np.pi / _SIDES
    normals = np.column_stack([np.cos(angles), np.sin(angles)])
    reaches = (normals @ points.T).max(axis=1)
    # How far along each side the next one cuts it.
    along = (reaches[_NEXT] - reaches * np.cos(_TURN)) / np.sin(_TURN)
    corners = normals * reaches[:, None] + normals[:, ::-1] * (-1.0, 1.0) * along[:, None]
    return np.asarray(corners[np.hypot(*(corners - corners[_NEXT - 2]).T) > 1e-6])


def separation(first: Array, second: Array, shifts: Array | None = None) -> Array:
    """The widest gap across any edge of two outlines, negative by their overlap.

    With `shifts` (m, 2), one value for each shift of the first outline.
    """
    normals = np.concatenate([-outward_normals(first), outward_normals(second)])
    gaps = (first @ normals.T).min(axis=0) - (second @ normals.T).max(axis=0)
    widest: Array = (gaps if shifts is None else gaps + shifts @ normals.T).max(axis=-1)
    return widest


def depth_within(outline: Array, points: Array) -> Array:
    """How far points (..., 2) lie within the outline; negative outside."""
    normals = outward_normals(outline)
    depth: Array = ((outline * normals).sum(axis=1) - points @ normals.T).min(axis=-1)
    return depth


def outward_normals(outline: Array) -> Array:
    edges = np.concatenate([outline[1:], outline[:1]]) - outline
    normals: Array = edges[:, ::-1] * (1.0, -1.0) / np.maximum(np.hypot(*edges.T), 1e-12)[:, None]
    return normals
