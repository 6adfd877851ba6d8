"""A levelled frame as images of base-frame points, cropped to where objects are wanted."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from caprig.monitors.perception.colors import Colors, families
from caprig.monitors.perception.noise import depth_noise
from caprig.monitors.perception.regions import as_bytes
from caprig.robot.geometry.camera import Frame, Pixels, pixel_rays
from caprig.robot.geometry.transforms import Array, Mask

_MARGIN = 12
_MIN_HEIGHT = 0.006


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

    def mask(self, pixels: Pixels) -> Mask:
        mask = np.zeros(self.depth.shape, bool)
        mask.put(pixels, True)
        return mask


def view_of(frame: Frame, within: Mask | None) -> View:
    T_base_camera = frame.pose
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
    noise = depth_noise(frame)
    # Noise lies along the sight line, so only a part of it is height.
    lowest = np.maximum(np.float32(4 * noise * T_base_camera[2, 3]) * depth, _MIN_HEIGHT)
    color = np.ascontiguousarray(frame.color[window])
    raised = (points[..., 2] > lowest) & (depth > 0)
    family = _despeckled(families(color), np.flatnonzero(raised & wanted))
    return View(frame, T_base_camera, window, color, family, depth, points, wanted, raised, noise)


def _despeckled(family: NDArray[np.uint8], pixels: Pixels) -> NDArray[np.uint8]:
    """Gives a pixel the family of three of its four neighbours, since noise flips single dark pixels."""
    width = family.shape[1]
    left, right, up, down = family.take(pixels + np.array([[-1], [1], [-width], [width]]))
    across = (left == right) & ((left == up) | (left == down))
    along = (up == down) & ((up == left) | (up == right))
    family.put(pixels[across], left[across])
    family.put(pixels[along], up[along])
    return family
