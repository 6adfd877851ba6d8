"""Keeping a known solid on the points that show it."""

from itertools import permutations, product

import numpy as np

from caprig.monitors.perception.detect import Detection
from caprig.monitors.perception.fit import distances, refine, rms, thinned
from caprig.monitors.tracking.visibility import camera_pose, points_at, sight
from caprig.robot.geometry.camera import Frame
from caprig.robot.geometry.transforms import Array, rotation_from_vector, transform
from caprig.robot.objects.shapes import SHAPES
from caprig.robot.objects.solid import Solid

_FEWEST_POINTS = 8
_GOOD_FIT, _POOR_FIT = 0.0017, 0.0028
_BETTER = 0.8
_FLAT = 0.997
"""The cosine of the largest tilt that is taken for noise."""
_RIGHT_ANGLES = [
    R
    for order in permutations(range(3))
    for signs in product((1.0, -1.0), repeat=3)
    if np.linalg.det(R := np.eye(3)[:, order] * signs) > 0
]


def followed(solid: Solid, points: Array, eye: Array, moved: bool) -> Solid:
    """The solid fitted to its points. Unless it was `moved`, it keeps its pose if that fits about as well."""
    if len(points) < _FEWEST_POINTS:
        return solid
    if solid.shape == "mesh":
        return _contained(solid, points)
    points = thinned(points)
    best, misfit = solid, _misfit(solid, points, eye)
    fitted, residual = refine(flattened(solid), points, eye)
    # Points on the sides alone leave the height free to drift, and things seldom rise or sink.
    level = fitted.at(transform((0, 0, solid.position[2] - fitted.position[2])) @ fitted.T_base_solid)
    if (level_misfit := _misfit(level, points, eye)) < max(residual / _BETTER, _POOR_FIT):
        fitted, residual = level, level_misfit
    if residual < misfit * (1.0 if moved else 0.92):
        best, misfit = fitted, residual
    if solid.shape != "sphere" and (misfit > _GOOD_FIT or not is_flat(best)):
        tilted, residual = refine(best, points, eye, free_tilt=True)
        if residual < misfit * (_BETTER if is_flat(best) else 1.0):
            best = flattened(tilted)
    return best


def refound(solid: Solid, color: str | None, detection: Detection, frame: Frame) -> Solid:
    """The solid, at its known size, on a detection that may show only a part of it."""
    seen, eye = detection.solid, camera_pose(frame)[:3, 3]
    if solid.shape == "mesh":
        return Solid(SHAPES["mesh"](seen.size), seen.T_base_solid)
    points = points_at(frame, np.flatnonzero(detection.mask & (frame.depth > 0)))

    def misfit(R: Array) -> float:
        stretch = np.abs(np.abs(seen.rotation.T @ R) @ solid.size - seen.size).sum()
        return float(
            stretch // 0.008 - 0.1 * np.trace(solid.rotation.T @ R) - 0.3 * R[2, 2] * solid.is_container
        )

    rotation = min((seen.rotation @ turn for turn in _RIGHT_ANGLES), key=misfit)
    starts = [solid.at(transform(seen.position, rotation))]
    rng = np.random.default_rng(0)
    for _ in range(12):
        turned = rotation_from_vector(rng.normal(0.0, 0.5, 3)) @ rotation
        behind = points.mean(axis=0) + (points.mean(axis=0) - eye) * min(solid.size) / 2
        starts.append(solid.at(transform(seen.position if solid.is_container else behind, turned)))
    best, least = starts[0], np.inf
    for start in starts:
        fitted = followed(followed(start, points, eye, moved=True), points, eye, moved=True)
        cost = (
            rms(np.minimum(np.abs(fitted.distance(points)), 0.01)) + 0.01 * sight(frame, fitted, color).doubt
        )
        if cost < least:
            best, least = fitted, cost
        if least < _GOOD_FIT + 0.0005:
            break
    return best


def is_flat(solid: Solid) -> bool:
    """Whether one of its axes is vertical, or it has no axis that matters."""
    up = np.abs(solid.rotation[2])
    return bool(solid.shape == "sphere" or up.max() > _FLAT or (solid.shape == "cylinder" and up[2] < 0.08))


def flattened(solid: Solid) -> Solid:
    """The solid exactly level, if it nearly is."""
    axis = int(np.abs(solid.rotation[2]).argmax())
    up = solid.rotation[:, axis] * np.sign(solid.rotation[2, axis])
    if up[2] < _FLAT:
        return solid
    return solid.at(transform(solid.position, rotation_from_vector((up[1], -up[0], 0.0)) @ solid.rotation))


def _misfit(solid: Solid, points: Array, eye: Array) -> float:
    return rms(np.minimum(np.abs(distances(solid, points, eye)), 0.01))


def _contained(solid: Solid, points: Array) -> Solid:
    """A bounding box, shifted as little as it takes to hold its points."""
    low, high = np.percentile(solid.to_local(points), (3, 97), axis=0)
    half = np.array(solid.size) / 2
    shift = np.maximum(high - half, 0.0) + np.minimum(low + half, 0.0)
    return solid.at(solid.T_base_solid @ transform(shift))
