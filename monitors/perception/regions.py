"""Connected sets of pixels."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from caprig.robot.geometry.camera import Pixels
from caprig.robot.geometry.transforms import Array, Mask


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


def grown(mask: Mask, radius: int) -> Mask:
    return cv2.dilate(as_bytes(mask), np.ones((2 * radius + 1,) * 2, np.uint8)) > 0


def shrunk(mask: Mask, radius: int) -> Mask:
    return cv2.erode(as_bytes(mask), np.ones((2 * radius + 1,) * 2, np.uint8)) > 0


def hull_of(mask: Mask) -> Mask:
    """Of a mask that is not empty."""
    hull = np.zeros(mask.shape, np.uint8)
    cv2.fillConvexPoly(hull, cv2.convexHull(cv2.findNonZero(as_bytes(mask))), (1,))
    return hull > 0


def as_bytes(mask: Mask) -> NDArray[np.uint8]:
    """A mask as OpenCV wants it."""
    return np.ascontiguousarray(mask).view(np.uint8)


def without_specks(mask: Mask) -> Mask:
    ones = np.ones((2, 2), np.uint8)
    return cv2.dilate(cv2.erode(as_bytes(mask), ones), ones, anchor=(0, 0)) > 0


def heading_of(points: Array) -> float:
    """Of one side of the smallest rectangle round the points' x and y."""
    return math.radians(cv2.minAreaRect((points[:, :2] * 1000).astype(np.float32))[2])
