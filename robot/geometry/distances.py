"""Distances from points to simple figures."""

import numpy as np

from caprig.robot.geometry.transforms import Array


def box_distance(points: Array, half: Array) -> Array:
    """Signed distances from points (..., d) to an axis-aligned box at the origin."""
    beyond = np.abs(points) - half
    distance: Array = lengths(np.maximum(beyond, 0.0)) + np.minimum(beyond.max(axis=-1), 0.0)
    return distance


def segment_distance(points: Array, start: Array, end: Array) -> Array:
    span = end - start
    along = np.clip((points - start) @ span / max(float(span @ span), 1e-12), 0.0, 1.0)
    return lengths(points - start - along[:, None] * span)


def lengths(vectors: Array) -> Array:
    length: Array = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    return length


def radial(points: Array) -> Array:
    """(n, 2): each point's distance from the z axis, and its z."""
    return np.column_stack([lengths(points[:, :2]), points[:, 2]])
