"""The holes through an object by which it can hang: a ring's, a nut's or a handle's."""

import math
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from caprig.robot.geometry.transforms import Array, apply, turn_between
from caprig.robot.objects.model import ObjectModel
from caprig.robot.objects.solid import Solid

_STEP, _SMALLEST = 0.001, 0.004
_UP = np.array([0.0, 0.0, 1.0])
_AXES = [_UP, *(np.array([math.cos(a), math.sin(a), 0.0]) for a in np.arange(12) * math.pi / 12)]


class Hole(NamedTuple):
    """In the model's frame."""

    centre: Array
    axis: Array
    radius: float
    """Of the largest peg that it takes."""
    depth: float
    """Along its axis."""
    opening: Array
    """(n, 3): points that fill it, in its middle plane."""


@lru_cache(maxsize=64)
def holes_of(model: ObjectModel) -> list[Hole]:
    """Widest first."""
    if model.is_symmetric:
        return []
    step = max(_STEP, max(model.size) / 150)
    points, kept = model.mesh.sample(step / 1.5)[0], list[Hole]()
    found = (hole for axis in _AXES for hole in _seen_along(points, axis, step))
    for hole in sorted(found, key=lambda hole: -round(hole.radius / step)):
        if all(math.dist(hole.centre, other.centre) > other.radius for other in kept):
            kept.append(hole)
    return kept


def _seen_along(points: Array, axis: Array, step: float) -> list[Hole]:
    R_model_view = turn_between(_UP, axis)
    seen = points @ R_model_view
    origin = seen[:, :2].min(axis=0) - 2 * step
    cells = np.rint((seen[:, :2] - origin) / step).astype(int)
    filled = np.zeros(cells.max(axis=0) + 3, np.uint8)
    filled[tuple(cells.T)] = 1
    empty = np.asarray(
        1 - cv2.morphologyEx(filled, cv2.MORPH_CLOSE, np.ones((3, 3)), borderValue=(0,)), np.uint8
    )
    count, labels = cv2.connectedComponents(empty, connectivity=4)
    room, holes = cv2.distanceTransform(empty, cv2.DIST_L2, cv2.DIST_MASK_PRECISE) * step, []
    for own in (labels == label for label in range(1, count) if label != labels[0, 0]):
        if (radius := float(room[own].max())) > _SMALLEST:
            centre = origin + step * np.argwhere(own & (room > radius - step)).mean(axis=0)
            rim = seen[np.hypot(*(seen[:, :2] - centre).T) < radius + 3 * step, 2]
            middle = float(np.median(rim))
            opening = origin + step * np.argwhere(own & (np.indices(own.shape) % 3 == 0).all(axis=0))
            opening = np.pad(opening, ((0, 0), (0, 1)), constant_values=middle) @ R_model_view.T
            depth = 4 * float(np.percentile(np.abs(rim - middle), 40))
            holes.append(Hole(R_model_view @ np.append(centre, middle), axis, radius, depth, opening))
    return holes


def is_threaded(solid: Solid, peg: Solid, margin: float = 0.0) -> bool:
    """Whether the peg goes through one of its holes, and on for `margin` to each side of its middle."""
    for hole in holes_of(solid.model):
        planes = (apply(solid.T_base_solid, hole.opening + side * margin * hole.axis) for side in (-1, 0, 1))
        if all(len(points) and peg.distance(points).min() < 0 for points in planes):
            return True
    return False
