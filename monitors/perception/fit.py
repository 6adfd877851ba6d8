"""Fitting a solid's pose, and perhaps its size, to what the camera saw of it."""

import math
from dataclasses import dataclass

import numpy as np

from caprig.monitors.perception.gaps import Gaps, cross, outline_gaps, surface_gaps
from caprig.robot.geometry.transforms import Array, Mask, rotation_from_vector, transform, vec3
from caprig.robot.objects.shapes import SHAPES
from caprig.robot.objects.solid import Solid

_MAX_POINTS = 240
_MIN_POINTS = 4
_MIN_HALF = 0.0015
_SETTLED = 4e-4
_STEPS = 10
# The weight, in points, of staying put: it decides only what no point does.
_DAMPING = 0.5
_SUPPORT_WEIGHT = 1000.0
_OUTLINE_WEIGHT = 2.0
_NO_POINTS = np.empty((0, 3))


@dataclass(frozen=True, eq=False)
class Evidence:
    """What one view shows of one object, in the base frame."""

    points: Array
    """(n, 3) on its surface."""
    outline: Array
    """(m, 3) on sight lines that graze it."""
    eye: Array
    noise: float = 0.001
    """The standard deviation of a point about the true surface."""
    pitch: float = 0.0
    """The width of a pixel there."""


def refine(solid: Solid, points: Array, eye: Array, free_tilt: bool = False) -> tuple[Solid, float]:
    """The solid moved onto points (n, 3) seen from `eye`, and their rms distance from it.

    It must start within about 1.5 cm and 20 degrees. Outliers are ignored, and count as at most 1 cm each in
    the rms. Directions that the points do not constrain stay as they were. With under four points nothing
    moves and the rms is infinite.
    """
    if len(points) < _MIN_POINTS:
        return solid, math.inf
    evidence = Evidence(thinned(points), _NO_POINTS, eye)
    fitted = adjust(solid, evidence, free_tilt=free_tilt)
    return fitted, rms(np.minimum(np.abs(distances(fitted, evidence.points, eye)), 0.01))


def adjust(
    solid: Solid,
    evidence: Evidence,
    *,
    free_tilt: bool = False,
    sizes: tuple[Array, Array] | None = None,
    support: float | None = None,
) -> Solid:
    """Robust Gauss-Newton. The size may vary between `sizes`; the underside is held at height `support`."""
    shape, position, rotation = solid.shape, solid.position, solid.rotation
    half = np.array(solid.size) / 2
    least, most = (half, half) if sizes is None else (np.maximum(sizes[0] / 2, _MIN_HALF), sizes[1] / 2)
    half = np.clip(half, least, most)
    tied = {"sphere": [0, 0, 0], "cylinder": [0, 0, 2], "bowl": [0, 0, 2]}.get(shape, [0, 1, 2])
    # Turns are measured at the rim, so that all nine unknowns are lengths.
    lever = float(half.max())
    count = len(evidence.points)
    for _ in range(_STEPS):
        eye = (evidence.eye - position) @ rotation
        points = (evidence.points - position) @ rotation
        gaps = surface_gaps(shape, half, points, eye)
        if len(evidence.outline):
            grazes, touches = outline_gaps(shape, half, (evidence.outline - position) @ rotation, eye)
            gaps = Gaps(*(np.concatenate(pair) for pair in zip(gaps, grazes, strict=True)))
            points = np.concatenate([points, touches])
        weights = _weights(gaps.distance, evidence.noise)
        weights[count:] *= _OUTLINE_WEIGHT
        turning = cross(points, gaps.normal) @ (rotation.T / lever)
        jacobian = np.concatenate([gaps.normal @ rotation.T, turning, gaps.growth], axis=1)
        weighted = jacobian.T * weights
        stiffness, pull = weighted @ jacobian + _DAMPING * np.eye(9), weighted @ gaps.distance
        if support is not None:
            sinking = _sinking(shape, rotation[2])
            row = np.concatenate([(0, 0, 1, 0, 0, 0), -sinking])
            stiffness += _SUPPORT_WEIGHT * np.outer(row, row)
            pull += _SUPPORT_WEIGHT * row * (support - position[2] + sinking @ half)
        free = np.array([True, True, True, free_tilt, free_tilt, True, *(most > least)])
        step = _bounded_step(stiffness, pull, free, least - half, most - half)
        position, half = position + step[:3], (half + step[6:])[tied]
        rotation = rotation_from_vector(step[3:6] / lever) @ rotation
        if np.abs(step).max() < _SETTLED:
            break
    return Solid(
        SHAPES[shape](solid.size if sizes is None else vec3(2 * half)), transform(position, rotation)
    )


def distances(solid: Solid, points: Array, eye: Array) -> Array:
    """Signed distances (n,) from points to the side of the solid that faces `eye`."""
    local, local_eye = (points - solid.position) @ solid.rotation, (eye - solid.position) @ solid.rotation
    return surface_gaps(solid.shape, np.array(solid.size) / 2, local, local_eye).distance


def misses(solid: Solid, outline: Array, eye: Array) -> Array:
    """Signed distances (m,) between the solid and the sight lines through `outline`."""
    local, local_eye = (outline - solid.position) @ solid.rotation, (eye - solid.position) @ solid.rotation
    return outline_gaps(solid.shape, np.array(solid.size) / 2, local, local_eye)[0].distance


def thinned(points: Array, limit: int = _MAX_POINTS) -> Array:
    """At most `limit` of the rows, spread evenly, as doubles."""
    if len(points) > limit:
        # Golden-ratio steps never fall into step with the image's rows.
        points = points[(np.arange(limit) * 0.6180339887 % 1 * len(points)).astype(int)]
    return np.asarray(points, float)


def rms(values: Array) -> float:
    return math.sqrt(float(values @ values) / max(len(values), 1))


def _weights(distance: Array, noise: float) -> Array:
    """Geman-McClure weights, whose scale shrinks towards the noise as the fit closes in."""
    size = np.abs(distance)
    rank = len(size) * 2 // 3
    scale = 3.5 * max(float(np.partition(size, rank)[rank]), noise)
    weights: Array = 1 / (1 + (size / scale) ** 2) ** 2
    return weights


def _sinking(shape: str, up: Array) -> Array:
    """How far the underside drops per unit of each half extent, given the vertical in the solid's axes."""
    if shape == "sphere":
        return np.array([1.0, 0.0, 0.0])
    if shape in ("cylinder", "bowl"):
        return np.array([math.hypot(up[0], up[1]), 0.0, abs(up[2])])
    return np.abs(up)


def _bounded_step(stiffness: Array, pull: Array, free: Mask, shrink: Array, grow: Array) -> Array:
    """The least-squares step in the `free` unknowns; a half extent that would pass its bound stops there."""
    step = np.zeros(9)
    while True:
        step[free] = 0.0
        step[free] = np.linalg.solve(stiffness[free][:, free], (pull - stiffness @ step)[free])
        stopped = free[6:] & ((step[6:] < shrink) | (step[6:] > grow))
        if not stopped.any():
            return step
        step[6:] = np.clip(step[6:], shrink, grow)
        free[6:] &= ~stopped
