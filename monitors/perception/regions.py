"""Connected sets of pixels."""

import cv2
import numpy as np
from numpy.typing import NDArray

from caprig.monitors.perception.view import View, as_bytes
from caprig.robot.geometry.camera import Pixels
from caprig.robot.geometry.transforms import Mask

# A jump in depth of this many pixel widths is a surface seen at 82 degrees, or more likely two surfaces.
_STEEPEST = 7.0


def surfaces(view: View, pixels: Pixels, by_color: bool = False) -> list[Pixels]:
    """The pixels in groups with no jump in depth, and perhaps no change of colour. Largest first."""
    if not len(pixels):
        return []
    rows, columns = np.divmod(pixels, view.depth.shape[1])
    rows, columns = 2 * (rows - rows.min()), 2 * (columns - columns.min())
    # At twice the resolution there is room between two pixels for the link that joins them.
    lattice = np.zeros((rows.max() + 2, columns.max() + 2), np.uint8)
    lattice[rows, columns] = 1
    depth, member = view.depth.take(pixels), view.mask(pixels)
    limit = _STEEPEST * depth / view.frame.intrinsics.fx + 3 * view.noise_at_1m * depth**2
    for down, right in ((0, 1), (1, 0)):
        beside = pixels + down * view.depth.shape[1] + right
        joined = member.take(beside) & (np.abs(view.depth.take(beside) - depth) < limit)
        if by_color:
            joined &= view.family.take(beside) == view.family.take(pixels)
        lattice[rows + down, columns + right] = joined
    labels = np.asarray(cv2.connectedComponents(lattice, connectivity=4)[1], np.int32)
    return grouped(pixels, labels[rows, columns])


def grouped(pixels: Pixels, labels: NDArray[np.integer]) -> list[Pixels]:
    """The pixels by label, largest group first."""
    if not len(pixels):
        return []
    order = np.argsort(labels, kind="stable")
    starts = np.flatnonzero(np.diff(labels[order])) + 1
    return sorted(np.split(pixels[order], starts), key=len, reverse=True)


def blobs(mask: Mask) -> list[Pixels]:
    """The connected parts of a mask, largest first."""
    pixels = np.flatnonzero(mask)
    return grouped(pixels, np.asarray(cv2.connectedComponents(as_bytes(mask))[1], np.int32).take(pixels))


def shared_between(view: View, pixels: Pixels, cores: list[Pixels]) -> list[Pixels]:
    """For each core, the pixels that are nearest to it in the image."""
    apart = [cv2.distanceTransform(as_bytes(~view.mask(core)), cv2.DIST_L1, 3).take(pixels) for core in cores]
    nearest = np.argmin(apart, axis=0)
    return [pixels[nearest == index] for index in range(len(cores))]


def grown(mask: Mask, radius: int) -> Mask:
    return cv2.dilate(as_bytes(mask), np.ones((2 * radius + 1,) * 2, np.uint8)) > 0


def shrunk(mask: Mask, radius: int) -> Mask:
    return cv2.erode(as_bytes(mask), np.ones((2 * radius + 1,) * 2, np.uint8)) > 0
