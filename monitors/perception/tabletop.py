"""The table's extent and its own colours."""

import cv2
import numpy as np

from caprig.monitors.perception.regions import blobs, shrunk, surfaces
from caprig.monitors.perception.view import View
from caprig.robot.geometry.transforms import Array, Mask
from caprig.robot.objects.footprint import depth_within

_OVERHANG = 0.02
_TALLEST = 0.6
_MIN_OVER = 0.3
_COARSE = 8
_NO_TABLE = np.array([0.0, 0.0, 0.6], np.float32)


def over_the_table(view: View) -> Mask:
    """The table's pixels and those of the things on it, without the floor and the furniture round it."""
    height = view.height
    level = view.wanted & ~view.raised & (height > -0.012)
    parts = blobs(shrunk(level, 1))
    if not parts:
        return np.zeros_like(level)
    # A row of objects may cut the table in two; other things at its height show only as strips.
    table = np.concatenate([part for part in parts if len(part) > len(parts[0]) / 6])
    hull = cv2.convexHull(view.points_at(table[:: len(table) // 20_000 + 1])[:, :2].astype(np.float32))
    outline = np.asarray(cv2.approxPolyDP(hull, 0.003, closed=True), float)[:, 0]
    if len(outline) < 3:
        return np.zeros_like(level)
    over = np.zeros_like(level)
    flat = np.flatnonzero(level)
    over.put(flat, depth_within(outline, view.points_at(flat)[:, :2]) > 0)
    for thing in surfaces(view, np.flatnonzero(view.wanted & view.raised & (height < _TALLEST))):
        inset = depth_within(outline, view.points_at(thing)[:, :2])
        if (inset > -_OVERHANG).mean() > _MIN_OVER:
            over.put(thing, inset > -10 * _OVERHANG)
    return over


def unlike_the_table(view: View) -> Array:
    """How far each pixel's colour is from that of the table nearby: over 1 is more than grain or shadow."""
    change, grain = change_from_the_table(view)
    tint = np.hypot(change[..., 0], change[..., 1]) / max(float(np.hypot(*grain[:2])), 0.14)
    light = np.maximum(change[..., 2] / max(grain[2], 0.3), -change[..., 2] / max(grain[2], 0.7))
    unlike: Array = np.maximum(tint, light)
    return unlike


def change_from_the_table(view: View) -> tuple[Array, Array]:
    """Each pixel's log redness, blueness and brightness over the table's nearby, and the grain's range."""
    logs = np.log(cv2.GaussianBlur(view.color, (0, 0), 1.0).astype(np.float32) + 12)
    red, green, blue = logs.transpose(2, 0, 1)
    tone = np.dstack([red - green, blue - green, green])
    grid = np.s_[_COARSE // 2 :: _COARSE, _COARSE // 2 :: _COARSE]
    bare = ((view.depth > 0) & ~view.raised & (view.height > -0.012))[grid]
    if bare.sum() < 8:
        return np.broadcast_to(_NO_TABLE, tone.shape), np.zeros(3)
    coarse = np.where(bare[..., None], tone[grid], np.median(tone[grid][bare], axis=0))
    # OpenCV's wide median filter takes only bytes.
    middle = np.array([0.0, 0.0, 4.0], np.float32)
    local = cv2.medianBlur(np.clip((coarse - middle) * 64 + 128.5, 0, 255).astype(np.uint8), 11)
    expected = cv2.resize((local.astype(np.float32) - 128) / 64 + middle, view.depth.shape[::-1])
    change = tone - expected
    return change, 5 * np.median(np.abs(change[grid][bare]), axis=0)
