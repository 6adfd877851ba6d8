"""Joining frames that a camera took from one point, turning between them, into one wide frame.

From one point there is no parallax, so the result is what a wider camera would have seen, and an object that
the edge of one frame cuts is whole in it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.typing import NDArray

from caprig.robot.geometry.camera import Frame, Intrinsics, pixel_rays
from caprig.robot.geometry.transforms import Array, Mask, transform

_WIDEST = 1.7
"""The tangent of the largest angle off the axis that is kept."""
_LONGEST_FOCAL = 400.0
"""Finer than this, a panorama costs time and shows nothing more."""
_BLOCK = 64
"""Its extents are multiples of this, so that few tables of rays are ever made."""


@dataclass(frozen=True, eq=False)
class Window:
    """A part of the image, as the least and the greatest (x, y) that it shows at a depth of 1 m."""

    low: Array
    high: Array

    @property
    def axis(self) -> Array:
        """The unit vector through its middle, in the optical frame."""
        ray = np.append(np.tan((np.arctan(self.low) + np.arctan(self.high)) / 2), 1.0)
        return np.asarray(ray / np.linalg.norm(ray))

    @property
    def corners(self) -> Array:
        return np.array([(x[0], y[1], 1.0) for x in (self.low, self.high) for y in (self.low, self.high)])

    def offset(self, points_camera: Array) -> Array:
        """For points (..., 3): 0 in its middle, 1 on its edge and more outside."""
        depth = np.maximum(points_camera[..., 2], 1e-6)
        middle, half = ((self.low + self.high) / 2).tolist(), ((self.high - self.low) / 2).tolist()
        x, y = (np.abs(points_camera[..., k] / depth - middle[k]) / half[k] for k in (0, 1))
        return np.asarray(np.maximum(x, y))


@dataclass(frozen=True, eq=False)
class Panorama(Frame):
    covered: Mask = field(kw_only=True)
    """The pixels that some frame took in."""


def stitched(frames: Sequence[Frame], window: Window, R_base_view: Array) -> Panorama:
    """The `window` of each frame, as one camera that is turned by `R_base_view` would show them all."""
    turns = [R_base_view.T @ frame.pose[:3, :3] for frame in frames]
    focal = min(frames[0].intrinsics.fx, _LONGEST_FOCAL)
    outlines = [focal * _flat(window.corners @ R_view_camera.T) for R_view_camera in turns]
    low, high = np.min(outlines, axis=(0, 1)), np.max(outlines, axis=(0, 1))
    start = (np.floor(low / _BLOCK) * _BLOCK).astype(int)
    width, height = (np.ceil((high - start) / _BLOCK) * _BLOCK).astype(int).tolist()
    intrinsics = Intrinsics(width, height, focal, focal, -float(start[0]), -float(start[1]))
    color, depth = np.zeros((height, width, 3), np.uint8), np.zeros((height, width), np.float32)
    best = np.ones((height, width), np.float32)
    for frame, R_view_camera, outline in zip(frames, turns, outlines, strict=True):
        (left, top), (right, bottom) = (
            (end - start).astype(int) for end in (outline.min(axis=0), outline.max(axis=0) + 1)
        )
        part = np.s_[top:bottom, left:right]
        rays = np.asarray(cv2.transform(pixel_rays(intrinsics)[part], R_view_camera.T), np.float32)
        offset = window.offset(rays)
        better = offset < best[part]
        own_color, own_depth = _resampled(frame, rays)
        np.copyto(color[part], own_color, where=better[..., None])
        np.copyto(depth[part], own_depth, where=better)
        np.copyto(best[part], offset, where=better)
    eye = np.mean([frame.pose[:3, 3] for frame in frames], axis=0)
    return Panorama(color, depth, intrinsics, transform(eye, R_base_view), frames[-1].time, covered=best < 1)


def _flat(rays: Array) -> Array:
    return np.asarray((rays[:, :2] / np.maximum(rays[:, 2:], 1e-6)).clip(-_WIDEST, _WIDEST))


def _resampled(frame: Frame, rays: NDArray[np.float32]) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
    """What rays (height, width, 3) in its optical frame meet: the colour, and how many ray lengths away."""
    k, forward = frame.intrinsics, np.maximum(rays[..., 2], np.float32(1e-6))
    columns, rows = rays[..., 0] / forward * k.fx + k.cx, rays[..., 1] / forward * k.fy + k.cy
    color = cv2.remap(frame.color, columns, rows, cv2.INTER_NEAREST)
    depth = cv2.remap(frame.depth, columns, rows, cv2.INTER_NEAREST)
    return np.asarray(color, np.uint8), np.asarray(depth / forward, np.float32)
