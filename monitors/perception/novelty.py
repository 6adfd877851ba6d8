"""Whether pixels show something that the known solids do not account for."""

from collections.abc import Sequence

import cv2
import numpy as np

from caprig.monitors.perception.peel import MIN_PIXELS
from caprig.monitors.perception.regions import blobs
from caprig.monitors.perception.view import View
from caprig.robot.geometry.camera import Pixels
from caprig.robot.geometry.transforms import Mask
from caprig.robot.objects.solid import Solid

MIN_AREA = 0.00025
MIN_LIFT = 0.002
_EXPLAINED = 0.005


def pitch_of_the_new(view: View, free: Mask, solids: Sequence[Solid]) -> float | None:
    """The width of a pixel on what rises from the table and is no part of `solids`, if anything does."""
    lift = cv2.blur(np.where(free, np.minimum(view.height, 0.008), np.float32(0)), (5, 5))
    lifted = [blob for blob in blobs(free & (lift > MIN_LIFT)) if is_new(view, blob, solids)]
    return view.pitch(np.concatenate(lifted)) if lifted else None


def is_new(view: View, pixels: Pixels, solids: Sequence[Solid]) -> bool:
    pixels = pixels[view.depth.take(pixels) > 0]
    if len(pixels) < 2 * MIN_PIXELS or view.area(pixels) < MIN_AREA:
        return False
    points = view.points_at(pixels[:: len(pixels) // 40 + 1])
    return not any((solid.distance(points) < _EXPLAINED).mean() > 0.6 for solid in solids)
