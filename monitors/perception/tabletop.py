"""The table's extent, where no cell says it."""

import cv2
import numpy as np

from caprig.monitors.perception.noise import depth_noise
from caprig.monitors.perception.regions import blobs, grown, shrunk
from caprig.robot.geometry.camera import Frame, pixel_rays
from caprig.robot.geometry.transforms import Mask
from caprig.robot.objects.footprint import depth_within

_OVERHANG = 0.02
_TALLEST = 0.6
_MIN_OVER = 0.3
_JUMP = 0.04
_WIDEST_HOLE = 0.025
"""As an angle."""


def over_the_table(frame: Frame) -> Mask:
    """The table's pixels and those of the things on it, without the floor and the furniture round it."""
    depth, T_base_camera = np.ascontiguousarray(frame.depth), frame.pose
    points = np.asarray(
        cv2.transform(pixel_rays(frame.intrinsics) * depth[..., None], T_base_camera[:3]), np.float32
    )
    height, flat = points[..., 2], points.reshape(-1, 3)[:, :2]
    raised = (depth > 0) & (height > np.maximum(4 * depth_noise(frame) * T_base_camera[2, 3] * depth, 0.006))
    level = (depth > 0) & ~raised & (height > -0.02)
    over: Mask = np.zeros_like(level)
    parts = blobs(shrunk(level, 1))
    if not parts:
        return over
    # A row of objects may cut the table in two; other things at its height show only as strips.
    table = np.concatenate([part for part in parts if len(part) > len(parts[0]) / 6])
    hull = cv2.convexHull(flat[table[:: len(table) // 20_000 + 1]])
    outline = np.asarray(cv2.approxPolyDP(hull, 0.003, closed=True), float)[:, 0]
    if len(outline) < 3:
        return over
    over[level] = depth_within(outline, flat[level.ravel()]) > 0
    ones = np.ones((2, 2), np.uint8)
    steps = cv2.dilate(depth, ones) - cv2.erode(np.where(depth > 0, depth, np.float32(np.inf)), ones) > _JUMP
    for thing in blobs(raised & (height < _TALLEST) & ~steps):
        inset = depth_within(outline, flat[thing])
        if (inset > -_OVERHANG).mean() > _MIN_OVER:
            over.put(thing, inset > -10 * _OVERHANG)
    reach = round(_WIDEST_HOLE * frame.intrinsics.fx)
    enclosed = shrunk(grown(over, reach), reach)
    return np.asarray(over | (steps & raised & grown(over, 1)) | (enclosed & (depth == 0)))
