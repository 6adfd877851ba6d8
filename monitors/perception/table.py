"""Finding the table, which every height is measured from."""

import math
from dataclasses import replace

import numpy as np

from caprig.robot.errors import InputError
from caprig.robot.geometry.camera import Frame, pixel_rays
from caprig.robot.geometry.transforms import Array, Mask, apply, cross, rotation_from_vector, transform

_SAMPLES = 3000
_MIN_SUPPORT = 60
_ON_PLANE = 0.006
_NEAREST = 0.03
_MIN_SHARE = 0.12
# Beyond these the plane is something else, or the calibration is not worth keeping.
_MAX_OFFSET = 0.04
_MAX_TILT = math.radians(5)


def level(frame: Frame, ignore: Mask | None = None) -> Frame:
    """The frame with its camera pose corrected so that the table is the plane z = 0.

    Without a calibrated pose, the origin is the point of the table under the camera, and x points away.
    """
    points, centrality = _sample(frame, ignore)
    if frame.T_base_camera is None:
        return replace(frame, T_base_camera=_table_frame(points, centrality))
    return replace(frame, T_base_camera=_corrected(frame.T_base_camera, points))


def _sample(frame: Frame, ignore: Mask | None) -> tuple[Array, Array]:
    """A grid of points in the optical frame, and weights that favour the middle of the image."""
    stride = max(1, round(math.sqrt(frame.depth.size / _SAMPLES)))
    grid = np.s_[stride // 2 :: stride, stride // 2 :: stride]
    depth = frame.depth[grid]
    usable = np.isfinite(depth) & (depth > 0)
    if ignore is not None:
        usable &= ~ignore[grid]
    if usable.sum() < _MIN_SUPPORT:
        raise InputError("No table in view: the depth image has almost no readings.")
    rows, columns = np.nonzero(usable)
    off_centre = (rows / depth.shape[0] - 0.5) ** 2 + (columns / depth.shape[1] - 0.5) ** 2
    points = pixel_rays(frame.intrinsics)[grid][usable] * depth[usable, None].astype(float)
    return points, np.exp(-6 * off_centre)


def _corrected(T_base_camera: Array, points_camera: Array) -> Array:
    points = apply(T_base_camera, points_camera)
    points = points[np.abs(points[:, 2]) < _MAX_OFFSET]
    if len(points) >= _MIN_SUPPORT:
        normals, offsets = _random_planes(points, 32)
        support = (np.abs(points[::4] @ normals.T - offsets) < _ON_PLANE).sum(axis=0)
        best = np.argmax(support * (np.abs(normals[:, 2]) > math.cos(_MAX_TILT)))
        normal, offset = _polished(points, normals[best], offsets[best], T_base_camera[:3, 3])
        if normal[2] > math.cos(_MAX_TILT):
            # Calibrations err mostly in angle, so turning about the camera also mends x and y.
            rotation = rotation_from_vector(np.array([normal[1], -normal[0], 0.0]) / normal[2] ** (1 / 3))
            eye = T_base_camera[:3, 3]
            return transform((eye[0], eye[1], normal @ eye - offset), rotation @ T_base_camera[:3, :3])
    raise InputError(
        f"No table within {_MAX_OFFSET * 100:.0f} cm and {math.degrees(_MAX_TILT):.0f} degrees of z = 0. "
        "Check the camera's calibration, and that it sees the table."
    )


def _table_frame(points: Array, centrality: Array) -> Array:
    normals, offsets = _random_planes(points, 400)
    facing = np.where(offsets > 0, -1.0, 1.0)
    normals, offsets = normals * facing[:, None], offsets * facing
    # The points of one row of the image also lie in a plane: one through the camera.
    on_plane = (np.abs(points @ normals.T - offsets) < _ON_PLANE) & (offsets < -_NEAREST)
    # A floor may fill more of the image but lies farther off, and a wall's normal points down the image.
    score = (centrality / points[:, 2]) @ on_plane * np.where(normals[:, 1] > 0.2, 0.4, 1.0)
    best = np.argmax(score)
    if on_plane[:, best].mean() < _MIN_SHARE:
        raise InputError(f"No table in view: no plane holds {_MIN_SHARE:.0%} of the depth readings.")
    up, offset = _polished(points, normals[best], offsets[best], np.zeros(3))
    ahead = cross(up, (1.0, 0.0, 0.0) if abs(up[0]) < 0.9 else (0.0, 1.0, 0.0))
    ahead /= np.linalg.norm(ahead)
    return transform((0, 0, -offset), np.array([ahead, cross(up, ahead), up]))


def _random_planes(points: Array, count: int) -> tuple[Array, Array]:
    """Unit normals and offsets of planes through three points each."""
    a, b, c = points[np.random.default_rng(0).integers(len(points), size=(3, count))]
    normals = cross(b - a, c - a)
    lengths = np.linalg.norm(normals, axis=1)
    proper = lengths > 1e-7
    if not proper.any():
        raise InputError("No table in view: the depth readings do not span a plane.")
    normals = normals[proper] / lengths[proper, None]
    return normals, (normals * a[proper]).sum(axis=1)


def _polished(points: Array, normal: Array, offset: float, eye: Array) -> tuple[Array, float]:
    """The least-squares plane through the points near this one, with its normal towards `eye`."""
    band = _ON_PLANE
    for _ in range(6):
        near = points[np.abs(points @ normal - offset) < band]
        centre = near.mean(axis=0)
        spreads, axes = np.linalg.eigh((near - centre).T @ (near - centre) / len(near))
        normal = axes[:, 0] * math.copysign(1.0, axes[:, 0] @ (eye - centre))
        offset = float(normal @ centre)
        band = float(np.clip(2.8 * math.sqrt(max(spreads[0], 0.0)), 0.001, 2 * _ON_PLANE))
    return normal, offset
