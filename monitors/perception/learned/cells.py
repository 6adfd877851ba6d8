"""Small cells that follow colour edges."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from caprig.monitors.perception.learned.view import View
from caprig.robot.geometry.transforms import Array

Labels = NDArray[np.int32]

_CELL = 0.008


def cells_of(view: View, pitch: float) -> Labels:
    spacing = max(round(_CELL / pitch), 3)
    color = cv2.copyMakeBorder(cv2.GaussianBlur(view.color, (3, 3), 0.7), 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    labels = np.zeros(color.shape[:2], np.int32)
    seeds = labels[2:-1:spacing, 2:-1:spacing]
    seeds[:] = np.arange(1, seeds.size + 1).reshape(seeds.shape)
    cv2.watershed(color, labels)
    labels, shade = labels[1:-1, 1:-1], color[1:-1, 1:-1].astype(np.int16)
    # The watershed's own lines go to the neighbour that is most like them.
    for _ in range(2):
        rows, columns = np.nonzero(labels <= 0)
        r = np.clip(rows + np.array([[0], [0], [-1], [1]]), 0, labels.shape[0] - 1)
        c = np.clip(columns + np.array([[-1], [1], [0], [0]]), 0, labels.shape[1] - 1)
        unlike = np.abs(shade[r, c] - shade[rows, columns]).sum(axis=2) + 1000 * (labels[r, c] <= 0)
        labels[rows, columns] = labels[r, c][unlike.argmin(axis=0), np.arange(len(rows))]
    return np.maximum(labels, 0)


def bends(depth: Array, span: int, focal_length: float) -> Array:
    """(4, height, width): the angle by which the surface turns in four directions; positive if hollow."""
    smooth = np.pad(cv2.GaussianBlur(depth, (0, 0), span / 4), span, mode="edge")
    height, width = depth.shape
    turns = []
    slant = round(span * 0.7)
    for down, right in ((0, span), (span, 0), (slant, slant), (slant, -slant)):
        before, centre, after = (
            smooth[span + k * down :, span + k * right :][:height, :width] for k in (-1, 0, 1)
        )
        run = centre * np.float32(math.hypot(down, right) / focal_length)
        turns.append(np.arctan2(centre - before, run) - np.arctan2(after - centre, run))
    return np.array(turns)


def filled(depth: Array, reach: int) -> Array:
    """Depth with its holes closed from their far side, since most are shadows on what lies behind."""
    depth = depth.astype(np.float32)
    for _ in range(reach):
        np.copyto(depth, cv2.dilate(depth, np.ones((3, 3), np.uint8)), where=depth == 0)
    return depth
