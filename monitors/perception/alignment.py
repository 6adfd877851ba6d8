"""Whether a frame's colour and depth show the same view."""

import cv2
import numpy as np

from caprig.monitors.perception.colors import tones
from caprig.monitors.perception.regions import grown, shrunk
from caprig.robot.geometry.camera import Frame, pixel_rays

_FOCAL_LENGTH = 300
"""In pixels, of the images that are compared."""
_SLACK, _FURTHEST_SHIFT = 3, 48
"""In those pixels. Stereo depth spreads up to the slack beyond an object."""
_RAISED, _LEVEL = 0.015, 0.008
_CLEAR_EDGE = 14.0
"""A change of tone."""
_FEWEST_PIXELS = 40
_CONVINCING, _MARGIN = 0.7, 0.3
"""Shares of the outlines in depth that have an edge in colour."""
_FLIPS = {"upside down": (0,), "mirrored": (1,), "turned half round": (0, 1)}


def misalignment(frame: Frame) -> str | None:
    """How depth lies against colour, if the outlines of the objects fit far better so. The frame is levelled.

    Objects of the table's colour fit nowhere, which proves nothing.
    """
    scale = min(_FOCAL_LENGTH / frame.intrinsics.fx, 1.0)
    heights = np.where(
        frame.depth > 0,
        frame.pose[2, 3] + pixel_rays(frame.intrinsics) @ frame.pose[2, :3] * frame.depth,
        np.nan,
    )
    heights = cv2.resize(heights, None, fx=scale, fy=scale, interpolation=cv2.INTER_NEAREST)
    raised = grown(shrunk(heights > _RAISED, 1), 1)
    outlines = raised & ~shrunk(raised, 1) & grown(np.abs(heights) < _LEVEL, 2 * _SLACK)
    if np.count_nonzero(outlines) < _FEWEST_PIXELS:
        return None
    color = cv2.resize(frame.color, outlines.shape[::-1], interpolation=cv2.INTER_AREA)
    change = cv2.morphologyEx(
        tones(np.asarray(color, np.uint8)), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)
    )
    edges = grown(np.linalg.norm(change, axis=2) > _CLEAR_EDGE, _SLACK)
    weights = (outlines / np.count_nonzero(outlines)).astype(np.float32)
    shifts = cv2.matchTemplate(np.pad(edges, _FURTHEST_SHIFT).astype(np.float32), weights, cv2.TM_CCORR)
    # The middle of the best shifts, since all within the slack fit alike.
    best = np.argwhere(shifts > shifts.max() - 0.02).mean(axis=0) - _FURTHEST_SHIFT
    fits = {how: float(np.flip(edges, axes)[outlines].mean()) for how, axes in _FLIPS.items()}
    fits[f"shifted by about {np.hypot(*best) / scale:.0f} pixels"] = float(shifts.max())
    how = max(fits, key=lambda how: round(fits[how], 1))
    return how if fits[how] > max(_CONVINCING, edges[outlines].mean() + _MARGIN) else None
