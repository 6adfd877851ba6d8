"""Correcting a camera's calibration by the table, which is known to be the plane z = 0."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from caprig.monitors.perception.panorama import Panorama
from caprig.monitors.perception.table import level
from caprig.robot.geometry.camera import Frame
from caprig.robot.geometry.transforms import Array, apply, cross, invert, rotation_from_vector, transform

_SAMPLES = 1500
_ON_TABLE = 0.0025
_PRIOR = np.array([0.04, 0.04, 0.04, 0.015, 0.015, 0.015])
"""Holds at zero the shifts and turns that the table says nothing about."""


class FixedLevelling:
    """The first frame gives the correction for all."""

    def __init__(self) -> None:
        self._correction: Array | None = None

    def __call__(self, frame: Frame) -> Frame:
        if self._correction is None:
            self._correction = level(frame).pose @ invert(frame.pose)
        return replace(frame, T_base_camera=self._correction @ frame.pose)


class WristLevelling:
    """The error is in the mount and turns with it, so the correction is in the camera's own frame."""

    def __init__(self) -> None:
        self._T_nominal_true: Array | None = None

    def __call__(self, frame: Frame) -> Frame:
        if self._T_nominal_true is None or isinstance(frame, Panorama):
            return frame
        return replace(frame, T_base_camera=frame.pose @ self._T_nominal_true)

    def fit(self, frames: Sequence[Frame]) -> float:
        """Find the small motion that best puts the table at z = 0 in all these frames. Gives its length."""
        rows, heights = [np.diag(_PRIOR)], [np.zeros(6)]
        for frame in frames:
            T_base_camera, levelled = frame.pose, level(frame)
            pixels = np.flatnonzero(frame.depth > 0)
            points = levelled.points_at(pixels[:: len(pixels) // _SAMPLES + 1])
            table = apply(invert(levelled.pose), points[np.abs(points[:, 2]) < _ON_TABLE])
            up, weight = T_base_camera[2, :3], max(len(table), 1) ** -0.5
            rows.append(weight * np.hstack([np.tile(up, (len(table), 1)), cross(table, up)]))
            heights.append(weight * apply(T_base_camera, table)[:, 2])
        motion = np.linalg.lstsq(np.vstack(rows), -np.concatenate(heights))[0]
        self._T_nominal_true = transform(motion[:3], rotation_from_vector(motion[3:]))
        return float(np.linalg.norm(motion[:3]))
