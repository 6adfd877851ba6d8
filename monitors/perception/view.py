"""A levelled frame as images of base-frame points, cropped to where objects are wanted."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from caprig.monitors.perception.colors import Colors, families
from caprig.monitors.perception.fit import Evidence, thinned
from caprig.robot.errors import InputError
from caprig.robot.geometry.camera import Frame, Pixels, pixel_rays
from caprig.robot.geometry.transforms import Array, Mask, apply

_MARGIN = 12
_MIN_NOISE = 0.0005
_USUAL_NOISE = 0.002
_MIN_HEIGHT = 0.006
_MAX_OUTLINE = 80


@dataclass(frozen=True, eq=False)
class View:
    """Its methods take `Pixels` that index the cropped images, not the frame's."""

    frame: Frame
    T_base_camera: Array
    window: tuple[slice, slice]
    color: Colors
    family: NDArray[np.uint8]
    depth: Array
    points: Array
    wanted: Mask
    """Has a reading, is to be searched, and is not on the edge, so that it has four neighbours."""
    raised: Mask
    """Clearly above the table, wanted or not."""
    noise_at_1m: float

    @property
    def eye(self) -> Array:
        return self.T_base_camera[:3, 3]

    @property
    def height(self) -> Array:
        return self.points[..., 2]

    def points_at(self, pixels: Pixels) -> Array:
        return self.points.reshape(-1, 3).take(pixels, axis=0)

    def colors_at(self, pixels: Pixels) -> Colors:
        return self.color.reshape(-1, 3).take(pixels, axis=0)

    def pitch(self, pixels: Pixels) -> float:
        """The width of a pixel, in metres, at the distance of these."""
        return float(self.depth.take(pixels).mean()) / self.frame.intrinsics.fx

    def area(self, pixels: Pixels) -> float:
        """How large the pixels look, in square metres."""
        return len(pixels) * self.pitch(pixels) ** 2 if len(pixels) else 0.0

    def ripple(self, pixels: Pixels) -> float:
        """How high errors in depth can make the table seem to bulge at the distance of these pixels."""
        return max(0.01, 10 * self.noise_at_1m * float(self.eye[2] * self.depth.take(pixels).mean()))

    def mask(self, pixels: Pixels) -> Mask:
        mask = np.zeros(self.depth.shape, bool)
        mask.put(pixels, True)
        return mask

    def neighbours(self, pixels: Pixels) -> Pixels:
        """(4, n)."""
        width = self.depth.shape[1]
        return pixels + np.array([[-1], [1], [-width], [width]], np.intp)

    def evidence(self, pixels: Pixels) -> Evidence:
        """The points at these pixels, and their outline where the camera sees past them."""
        depth = self.depth.take(pixels)
        distance = float(depth.mean())
        noise = max(self.noise_at_1m * distance**2, _MIN_NOISE)
        pitch = distance / self.frame.intrinsics.fx
        around = self.neighbours(pixels)
        # A face seen edge-on also falls away steeply, but keeps the colour.
        alike = (self.family.take(around) == self.family.take(pixels)) & self.raised.take(around)
        drop = self.depth.take(around) - depth - 4 * noise - pitch
        side, inner = np.nonzero((drop > np.where(alike, 0.04, 0.0)) & ~self.mask(pixels).take(around))
        outer = around[side, inner]
        beside = (
            self.eye + (self.points_at(outer) - self.eye) * (depth[inner] / self.depth.take(outer))[:, None]
        )
        outline = (self.points_at(pixels[inner]) + beside) / 2
        return Evidence(
            thinned(self.points_at(pixels)), thinned(outline, _MAX_OUTLINE), self.eye, noise, pitch
        )

    def is_partly_hidden(self, pixels: Pixels) -> bool:
        """Whether the object may go on behind something, or beyond what is searched."""
        around = self.neighbours(pixels)
        depth = self.depth.take(around)
        level_or_nearer = (depth > 0) & (depth < self.depth.take(pixels) + 0.005)
        covering = self.raised.take(around) & level_or_nearer & ~self.mask(pixels).take(around)
        return bool(covering.sum() >= 4)

    def clearance(self, points: Array) -> Array:
        """How far beyond points (n, 3) the camera sees: negative where they are hidden, NaN if unknown."""
        local = (points - self.eye) @ self.T_base_camera[:3, :3]
        column, row = np.rint(self.frame.intrinsics.project(local)).astype(int).T
        height, width = self.frame.depth.shape
        seen = self.frame.depth[row.clip(0, height - 1), column.clip(0, width - 1)]
        known = (seen > 0) & (row >= 0) & (row < height) & (column >= 0) & (column < width)
        return np.where(known, seen - local[:, 2], np.nan)


def view_of(frame: Frame, within: Mask | None) -> View:
    T_base_camera = frame.T_base_camera
    if T_base_camera is None:
        raise InputError("The frame has no camera pose: level it first.")
    height, width = frame.depth.shape
    left, top, across, down = (0, 0, width, height) if within is None else cv2.boundingRect(as_bytes(within))
    window = np.s_[
        max(top - _MARGIN, 0) : top + down + _MARGIN, max(left - _MARGIN, 0) : left + across + _MARGIN
    ]
    depth = np.where(np.isfinite(frame.depth[window]), frame.depth[window], np.float32(0))
    points_camera = pixel_rays(frame.intrinsics)[window] * cv2.merge([depth] * 3)
    points = np.asarray(cv2.transform(points_camera, T_base_camera[:3]), np.float32)
    wanted = depth > 0 if within is None else (depth > 0) & within[window]
    wanted[[0, -1]] = wanted[:, [0, -1]] = False
    noise = _noise_at_1m(frame, T_base_camera)
    # Noise lies along the sight line, so only a part of it is height.
    lowest = np.maximum(np.float32(4 * noise * T_base_camera[2, 3]) * depth, _MIN_HEIGHT)
    color = np.ascontiguousarray(frame.color[window])
    raised = (points[..., 2] > lowest) & (depth > 0)
    family = _despeckled(families(color), np.flatnonzero(raised & wanted))
    return View(frame, T_base_camera, window, color, family, depth, points, wanted, raised, noise)


def as_bytes(mask: Mask) -> NDArray[np.uint8]:
    """A mask as OpenCV wants it."""
    return np.ascontiguousarray(mask).view(np.uint8)


def _despeckled(family: NDArray[np.uint8], pixels: Pixels) -> NDArray[np.uint8]:
    """Gives a pixel the family of three of its four neighbours, since noise flips single dark pixels."""
    width = family.shape[1]
    left, right, up, down = family.take(pixels + np.array([[-1], [1], [-width], [width]]))
    across = (left == right) & ((left == up) | (left == down))
    along = (up == down) & ((up == left) | (up == right))
    family.put(pixels[across], left[across])
    family.put(pixels[along], up[along])
    return family


def _noise_at_1m(frame: Frame, T_base_camera: Array) -> float:
    """The scatter of depth on the table, taken to grow with the square of the distance."""
    stride = max(math.isqrt(np.count_nonzero(frame.depth > 0) // 1000), 1)
    depth = frame.depth[::stride, ::stride]
    read = np.isfinite(depth) & (depth > 0)
    height = apply(T_base_camera, pixel_rays(frame.intrinsics)[::stride, ::stride][read] * depth[read, None])[
        :, 2
    ]
    scatter = np.sort((np.abs(height) / (depth[read] * T_base_camera[2, 3]))[np.abs(height) < 0.012])
    return 1.48 * float(scatter[len(scatter) // 2]) if len(scatter) >= 20 else _USUAL_NOISE
