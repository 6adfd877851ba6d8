"""A pinhole RGB-D camera and its frames. The optical frame has z forward and y down."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from caprig.robot.errors import InputError
from caprig.robot.geometry.transforms import Array, Mask, apply, invert

Pixels = NDArray[np.intp]
"""Indices into a flattened image."""
NO_PIXELS: Pixels = np.empty(0, np.intp)
"""For a frame of which only the time is wanted."""


@dataclass(frozen=True)
class Intrinsics:
    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float

    @property
    def matrix(self) -> Array:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]], float)

    @property
    def optics(self) -> Array:
        return np.array([self.fx, self.fy, self.cx, self.cy], float)

    def project(self, points_camera: Array) -> Array:
        """Pixel coordinates (n, 2), column first, of points (n, 3) in front of the camera."""
        depth = np.maximum(points_camera[:, 2:], 1e-6)
        pixels: Array = points_camera[:, :2] / depth * (self.fx, self.fy) + (self.cx, self.cy)
        return pixels


@cache
def pixel_rays(intrinsics: Intrinsics) -> NDArray[np.float32]:
    """For each pixel (height, width, 3), the point that it sees at a depth of 1 m."""
    rows, columns = np.indices((intrinsics.height, intrinsics.width))
    x, y = (columns - intrinsics.cx) / intrinsics.fx, (rows - intrinsics.cy) / intrinsics.fy
    rays = np.dstack([x, y, np.ones_like(x)]).astype(np.float32)
    rays.flags.writeable = False
    return rays


@dataclass(frozen=True, eq=False)
class Frame:
    """Aligned colour and depth, with the time of exposure and the camera's calibrated pose then."""

    color: NDArray[np.uint8]
    """(height, width, 3), RGB."""
    depth: NDArray[np.float32]
    """(height, width), metres along the optical axis; 0 where there is no reading."""
    intrinsics: Intrinsics
    T_base_camera: Array | None = None
    """None for a recording without extrinsics."""
    time: float = 0.0

    @property
    def pose(self) -> Array:
        """For code that needs `T_base_camera`."""
        if self.T_base_camera is None:
            raise InputError("The frame has no camera pose: level it first.")
        return self.T_base_camera

    def points_at(self, pixels: Pixels) -> Array:
        """What these pixels see, (n, 3) in the base frame."""
        rays = pixel_rays(self.intrinsics).reshape(-1, 3).take(pixels, axis=0)
        return apply(self.pose, rays * self.depth.take(pixels)[:, None])

    def pixels_of(self, points: Array) -> tuple[Pixels, Array, Mask]:
        """For points (n, 3): the pixel that each falls on, its depth, and whether it is in the image."""
        k, in_camera = self.intrinsics, apply(invert(self.pose), points)
        columns, rows = np.rint(k.project(in_camera).clip(-1, 1e5)).astype(np.intp).T
        inside = (
            (columns >= 0) & (columns < k.width) & (rows >= 0) & (rows < k.height) & (in_camera[:, 2] > 0)
        )
        return np.where(inside, rows * k.width + columns, 0), in_camera[:, 2], inside
