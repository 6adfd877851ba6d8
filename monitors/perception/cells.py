"""Small cells that follow colour edges, and how likely each border between two is an object's edge."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from caprig.monitors.perception.colors import tones
from caprig.monitors.perception.view import View
from caprig.robot.geometry.transforms import Array, Mask

Labels = NDArray[np.int32]

_CELL = 0.008
_CREASE_SPAN = 0.009
# Each kind of evidence rises from nothing to certainty between two values.
_BEND = (0.25, 0.8)
_STEP = (0.012, 0.024)
_CONTRAST = (6.0, 22.0)


class Borders(NamedTuple):
    """One row per pair of pixels that lie side by side in different cells."""

    first: Labels
    second: Labels
    contrast: Array
    """From 0, where the cells have one colour, to 1."""
    parting: Array
    """From 0, where one surface runs on, to 1, where two objects meet."""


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


def cell_means(cells: Labels, values: Array | Mask, counted: Mask | None = None) -> Array:
    """The mean of an image over each cell."""
    weights = np.ones(cells.shape) if counted is None else counted.astype(float)
    total = np.bincount(cells.ravel(), (values * weights).ravel())
    means: Array = total / np.maximum(np.bincount(cells.ravel(), weights.ravel()), 1e-9)
    return means


def borders_of(view: View, cells: Labels, pitch: float) -> Borders:
    """Print has colour edges but no creases, and a bowl has creases but no colour edges: it takes both."""
    lab = tones(view.color)
    tone = np.column_stack([cell_means(cells, lab[..., channel]) for channel in range(3)])
    broken = _broken(view, pitch)
    rows = []
    for here, there in ((np.s_[:, :-1], np.s_[:, 1:]), (np.s_[:-1], np.s_[1:])):
        across = cells[here] != cells[there]
        first, second = cells[here][across], cells[there][across]
        contrast = _ramp(np.linalg.norm(tone[first] - tone[second], axis=1), _CONTRAST)
        rows.append((first, second, contrast, broken[here][across] * (0.15 + 0.85 * contrast)))
    return Borders(*(np.concatenate(column) for column in zip(*rows, strict=True)))


def _broken(view: View, pitch: float) -> Array:
    """For each pixel, from 0 to 1, how clearly a step or a hollow crease runs by."""
    depth = filled(view.depth, math.ceil(0.02 / pitch))
    reach = np.ones((2 * max(round(0.003 / pitch), 1) + 1,) * 2, np.uint8)
    step = np.asarray(cv2.morphologyEx(depth, cv2.MORPH_GRADIENT, reach), np.float32)
    bend = bends(depth, max(round(_CREASE_SPAN / pitch), 2), view.frame.intrinsics.fx).max(axis=0, initial=0)
    broken = np.maximum(_ramp(bend, _BEND), _ramp(step, _STEP)).astype(np.float32)
    return np.asarray(cv2.dilate(broken, np.ones((3, 3), np.uint8)), np.float32)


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


def _ramp(values: Array, span: tuple[float, float]) -> Array:
    return np.clip((values - span[0]) / (span[1] - span[0]), 0.0, 1.0)
