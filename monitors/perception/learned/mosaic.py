"""A view as small cells, with what is measured in each cell and along each seam between two."""

import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from caprig.monitors.perception.colors import tones
from caprig.monitors.perception.learned.cells import Labels, bends, cells_of, filled
from caprig.monitors.perception.learned.view import View
from caprig.robot.geometry.camera import pixel_rays
from caprig.robot.geometry.transforms import Array, Mask, cross

_WIDEST_HOLE = 0.025
_BEND_SPANS = (0.006, 0.014)


@dataclass(frozen=True, eq=False)
class Mosaic:
    """Unless it says otherwise, an array has one row per cell."""

    view: View
    pitch: float
    cells: Labels
    """For each pixel, its cell."""
    height: Array
    """For each pixel, with the holes in depth closed."""
    counts: Array
    places: Array
    """Column and row."""
    points: Array
    normals: Array
    tones: Array
    unread: Array
    """The share without depth."""
    ends: Labels
    """(seams, 2): the cells either side."""
    lengths: Array
    """(seams,), in pixels."""
    seams: Array
    """(seams, n): signs of an object's edge, which are the same from either side."""

    def means(self, image: Array | Mask) -> Array:
        return _means(self.cells, self.counts, image)

    def blurred(self, image: Array, metres: float) -> Array:
        return _blurred(image, metres / self.pitch)


def mosaic_of(view: View, pitch: float) -> Mosaic:
    cells = cells_of(view, pitch)
    sizes = np.bincount(cells.ravel())
    counts = np.maximum(sizes, 1).astype(float)
    depth = filled(view.depth, math.ceil(_WIDEST_HOLE / pitch))
    depth[depth == 0] = depth.max()
    rays = np.asarray(
        cv2.transform(pixel_rays(view.frame.intrinsics)[view.window], view.T_base_camera[:3, :3])
    )
    # A cell at an object's edge also holds depths of its neighbour, which the median leaves out.
    ranked = np.sort((cells * 1000.0 + np.where(view.depth > 0, depth, depth + 500)).ravel())
    read = np.bincount(cells.ravel(), view.depth.ravel() > 0).astype(int)
    middle = np.cumsum(sizes) - sizes + np.where(read > 0, read, sizes) // 2
    points = view.eye + _means(cells, counts, rays) * (ranked.take(middle, mode="clip") % 500)[:, None]
    surface = _blurred(rays * depth[..., None], 0.0025 / pitch)
    down, across = (
        np.asarray(cv2.Sobel(surface, cv2.CV_32F, *order), np.float32) for order in ((0, 1), (1, 0))
    )
    normals = _unit(cross(down, across))
    lab = tones(view.color)
    places = _means(cells, counts, np.indices(cells.shape)[::-1].transpose(1, 2, 0))
    cell_normals, cell_tones = _unit(_means(cells, counts, normals)), _means(cells, counts, lab)
    ends, lengths, along = _seams(cells, _edge_images(view, depth, lab, pitch))
    between = _differences(ends, points, cell_normals, cell_tones, _means(cells, counts, view.color))
    height = np.asarray(view.eye[2] + rays[..., 2] * depth, np.float32)
    measured = counts, places, points, cell_normals, cell_tones, 1 - read / counts
    return Mosaic(view, pitch, cells, height, *measured, ends, lengths, np.column_stack([along, between]))


def _edge_images(view: View, depth: Array, lab: Array, pitch: float) -> list[Array]:
    images = []
    for metres in (0.002, 0.005):
        reach = np.ones((2 * max(round(metres / pitch), 1) + 1,) * 2, np.uint8)
        images.append(np.tanh(cv2.morphologyEx(depth, cv2.MORPH_GRADIENT, reach) / np.float32(12 * metres)))
    for metres in _BEND_SPANS:
        turns = bends(depth, max(round(metres / pitch), 2), view.frame.intrinsics.fx)
        images += [turns.max(axis=0), turns.min(axis=0)]
    images.append(_blurred((view.depth == 0).astype(np.float32), 0.003 / pitch))
    slopes = sum(cv2.Sobel(lab, cv2.CV_32F, *order) ** 2 for order in ((0, 1), (1, 0)))
    images.append(np.log1p(np.sqrt(np.asarray(cv2.transform(np.asarray(slopes), np.ones((1, 3))))) / 16))
    return images


def _seams(cells: Labels, images: list[Array]) -> tuple[Labels, Array, Array]:
    """The pairs of cells that meet, for how many pixels, and each image's mean there."""
    index = np.arange(cells.size).reshape(cells.shape)
    across, down = index[:, :-1][cells[:, :-1] != cells[:, 1:]], index[:-1][cells[:-1] != cells[1:]]
    here, there = np.concatenate([across, down]), np.concatenate([across + 1, down + cells.shape[1]])
    first, second = cells.take(here).astype(np.int64), cells.take(there).astype(np.int64)
    keys, seam = np.unique(
        np.minimum(first, second) * cells.size + np.maximum(first, second), return_inverse=True
    )
    lengths = np.bincount(seam).astype(float)
    means = [np.bincount(seam, image.take(here) + image.take(there)) / (2 * lengths) for image in images]
    return np.column_stack(np.divmod(keys, cells.size)).astype(np.int32), lengths, np.column_stack(means)


def _differences(ends: Labels, points: Array, normals: Array, lab: Array, colors: Array) -> Array:
    """How the cells either side of each seam differ, in place, facing and colour."""
    a, b = ends.T
    way, logs = points[a] - points[b], np.log(colors + 12)
    apart, contrast = np.linalg.norm(way, axis=1), np.linalg.norm(lab[a] - lab[b], axis=1)
    hollow = -((normals[a] - normals[b]) * way).sum(axis=1) / (apart + 0.001)
    unlike, change = 1 - np.exp(-contrast / 10), logs[a] - logs[b]
    return np.column_stack(
        [
            *(
                np.tanh(apart / 0.04),
                apart < 0.012,
                hollow,
                np.maximum(hollow, 0) * unlike,
                unlike,
                contrast < 4,
            ),
            *(np.tanh(4 * change.std(axis=1)), np.tanh(np.abs(change.mean(axis=1)))),
            *(np.minimum(normals[a, 2], normals[b, 2]), np.maximum(normals[a, 2], normals[b, 2])),
        ]
    )


def _means(cells: Labels, counts: Array, image: NDArray[Any]) -> Array:
    channels = image.reshape(cells.size, -1).T
    means = np.column_stack([np.bincount(cells.ravel(), channel) / counts for channel in channels])
    return means if image.ndim == 3 else means[:, 0]


def _blurred(image: Array, pixels: float) -> Array:
    """Two box filters, which cost the same at any width."""
    size = (2 * max(round(1.2 * pixels - 0.3), 0) + 1,) * 2
    return np.asarray(cv2.blur(cv2.blur(image, size), size), np.float32)


def _unit(vectors: Array) -> Array:
    unit: Array = vectors / np.sqrt(np.einsum("...i,...i->...", vectors, vectors) + 1e-24)[..., None]
    return unit
