"""The table's extent, where no cell says it."""

import cv2
import numpy as np

from caprig.monitors.perception.noise import depth_noise
from caprig.monitors.perception.regions import blobs, grown, shrunk
from caprig.monitors.perception.segments import FEWEST_PIXELS
from caprig.robot.geometry.camera import Frame, pixel_rays
from caprig.robot.geometry.transforms import Array, Mask
from caprig.robot.objects.footprint import depth_within

_OVERHANG = 0.02
_TALLEST = 0.6
_MIN_OVER, _LEAST_OVER = 0.3, 0.02
_JUMP = 0.04
_UNDER = 0.02
_LONGEST = 0.6
"""A longer thing beside the table is a wall or furniture."""
_MOST_GROWTHS, _MOST_POINTS = 3, 500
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
    level = (depth > 0) & ~raised & (height > -_UNDER)
    over: Mask = np.zeros_like(level)
    parts = blobs(shrunk(level, 1))
    if not parts:
        return over
    # A row of objects may cut the table in two; other things at its height show only as strips.
    table = np.concatenate([part for part in parts if len(part) > len(parts[0]) / 6])
    outline = _hull(flat[table[:: len(table) // 20_000 + 1]])
    if len(outline) < 3:
        return over
    ones = np.ones((2, 2), np.uint8)
    steps = cv2.dilate(depth, ones) - cv2.erode(np.where(depth > 0, depth, np.float32(np.inf)), ones) > _JUMP
    things = [thing for thing in blobs(raised & (height < _TALLEST) & ~steps) if len(thing) >= FEWEST_PIXELS]
    too_tall, through = grown(raised & (height >= _TALLEST), 1), (depth > 0) & (height < -_UNDER)
    # A pile hides the table under it, so the table is taken to go on under each thing that adjoins it.
    for _ in range(_MOST_GROWTHS):
        before, corners = len(things), [outline]
        for thing in list(things):
            feet = flat[thing[:: len(thing) // _MOST_POINTS + 1]]
            inset = depth_within(outline, feet)
            could_stand = not too_tall.take(thing).any() and _could_stand(frame, through, feet)
            if could_stand and (inset > 0).mean() > _LEAST_OVER:
                over.put(thing, True)
                corners.append(feet)
            elif (inset > -_OVERHANG).mean() > _MIN_OVER:
                over.put(thing, depth_within(outline, flat[thing]) > -10 * _OVERHANG)
            else:
                continue
            things = [other for other in things if other is not thing]
        if len(things) == before:
            break
        outline = _hull(np.vstack(corners))
    over[level] |= depth_within(outline, flat[level.ravel()]) > 0
    reach = round(_WIDEST_HOLE * frame.intrinsics.fx)
    enclosed = shrunk(grown(over, reach), reach)
    return np.asarray(over | (steps & raised & grown(over, 1)) | (enclosed & (depth == 0)))


def _hull(points: Array) -> Array:
    hull = cv2.convexHull(points.astype(np.float32))
    return np.asarray(cv2.approxPolyDP(hull, 0.003, closed=True), float)[:, 0]


def _could_stand(frame: Frame, through: Mask, feet: Array) -> bool:
    """Whether the table may be under these points (n, 2): the camera does not see `through` it there."""
    pixels, _, in_view = frame.pixels_of(np.pad(feet, ((0, 0), (0, 1))))
    is_read = in_view & (frame.depth.take(pixels) > 0)
    is_known = np.count_nonzero(is_read) > len(feet) / 2
    return bool(
        is_known and through.take(pixels[is_read]).mean() < 0.1 and np.ptp(feet, axis=0).max() < _LONGEST
    )
