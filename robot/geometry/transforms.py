"""Rigid transforms. `T_a_b` is the 4x4 pose of frame b in frame a; quaternions are x, y, z, w."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]
Vec2 = tuple[float, float]
Vec3 = tuple[float, float, float]
Quat = tuple[float, float, float, float]

_IDENTITY = np.eye(4)
_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])


def vec2(values: ArrayLike) -> Vec2:
    x, y = np.asarray(values, float).tolist()
    return x, y


def vec3(values: ArrayLike) -> Vec3:
    x, y, z = np.asarray(values, float).tolist()
    return x, y, z


def transform(position: ArrayLike = (0, 0, 0), rotation: Array | None = None) -> Array:
    T = _IDENTITY.copy()
    T[:3, 3] = position
    if rotation is not None:
        T[:3, :3] = rotation
    return T


def invert(T_a_b: Array) -> Array:
    R_b_a = T_a_b[:3, :3].T
    return transform(-R_b_a @ T_a_b[:3, 3], R_b_a)


def apply(T_a_b: Array, points_b: Array) -> Array:
    """Points of shape (..., 3) in frame b, expressed in frame a."""
    points_a: Array = points_b @ T_a_b[:3, :3].T + T_a_b[:3, 3]
    return points_a


def cross(a: ArrayLike, b: ArrayLike) -> Array:
    """Of vectors (..., 3), at a fraction of the cost of `np.cross`."""
    u, v = np.asarray(a, float), np.asarray(b, float)
    product: Array = u.take(_NEXT, -1) * v.take(_LAST, -1) - u.take(_LAST, -1) * v.take(_NEXT, -1)
    return product


def rotation_z(yaw: float) -> Array:
    c, s = math.cos(yaw), math.sin(yaw)
    return np.array([[c, -s, 0.0], [s, c, 0.0], [0.0, 0.0, 1.0]])


def rotation_from_vector(vector: ArrayLike) -> Array:
    """The rotation about `vector` by its length."""
    x, y, z = vec3(vector)
    angle = math.sqrt(x * x + y * y + z * z)
    scale = math.sin(angle / 2) / angle if angle > 1e-12 else 0.5
    return rotation_from_quaternion((x * scale, y * scale, z * scale, math.cos(angle / 2)))


def rotation_vector(R: Array) -> Array:
    """The axis of `R` times its angle, which is at most pi."""
    x, y, z, w = quaternion(R)
    sine = math.sqrt(x * x + y * y + z * z)
    scale = 2 * math.atan2(sine, w) / sine if sine > 1e-12 else 2.0
    return np.array([x * scale, y * scale, z * scale])


def turn_between(start: Array, end: Array) -> Array:
    """The least rotation that takes one unit vector to another."""
    axis = cross(start, end)
    angle = math.atan2(np.linalg.norm(axis), start @ end)
    if np.linalg.norm(axis) < 1e-9:
        axis = cross(start, np.eye(3)[np.abs(start).argmin()])
    return rotation_from_vector(axis / np.linalg.norm(axis) * angle)


def rotation_from_rpy(rpy: ArrayLike) -> Array:
    """Roll, pitch and yaw about the fixed x, y and z axes, as in URDF."""
    roll, pitch, yaw = vec3(rpy)
    return rotation_z(yaw) @ rotation_from_vector((0, pitch, 0)) @ rotation_from_vector((roll, 0, 0))


def rotation_from_quaternion(xyzw: ArrayLike) -> Array:
    x, y, z, w = np.asarray(xyzw, float).tolist()
    s = 2 / (x * x + y * y + z * z + w * w)
    return np.array(
        [
            [1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w)],
            [s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w)],
            [s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y)],
        ]
    )


def quaternion(R: Array) -> Quat:
    """The unit quaternion of `R` with w >= 0."""
    (a, b, c), (d, e, f), (g, h, i) = R.tolist()
    # Each row is the quaternion times one of its components; the largest is the best conditioned.
    rows = (
        (1 + a - e - i, b + d, c + g, h - f),
        (b + d, 1 - a + e - i, f + h, c - g),
        (c + g, f + h, 1 - a - e + i, d - b),
        (h - f, c - g, d - b, 1 + a + e + i),
    )
    x, y, z, w = rows[max(range(4), key=lambda k: rows[k][k])]
    norm = math.copysign(math.sqrt(x * x + y * y + z * z + w * w), w)
    return x / norm, y / norm, z / norm, w / norm


def yaw_of(R: Array) -> float:
    """The heading of the frame's x axis, or from its y axis when x points up or down."""
    if abs(R[2, 0]) > 0.9:
        return math.atan2(-R[0, 1], R[1, 1])
    return math.atan2(R[1, 0], R[0, 0])


def wrap(angle: float, period: float = 2 * math.pi) -> float:
    """The equivalent angle nearest to zero."""
    return (angle + period / 2) % period - period / 2


def pointing_down(yaw: float) -> Array:
    """A tool rotation with z down and x along the heading `yaw`; the fingers close along y."""
    c, s = math.cos(yaw), math.sin(yaw)
    return np.array([[c, s, 0.0], [s, -c, 0.0], [0.0, 0.0, -1.0]])


def looking_at(eye: ArrayLike, target: ArrayLike) -> Array:
    """The pose of a level optical frame (z forward, y down) at `eye`."""
    forward = np.subtract(target, eye, dtype=float)
    forward /= np.linalg.norm(forward)
    right = cross(forward, (0.0, 0.0, 1.0))
    right /= np.linalg.norm(right)
    return transform(eye, np.column_stack([right, cross(forward, right), forward]))


def wxyz(R: Array) -> Quat:
    """The quaternion of `R` in MuJoCo's order."""
    x, y, z, w = quaternion(R)
    return w, x, y, z
