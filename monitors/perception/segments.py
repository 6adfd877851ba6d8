"""Cheap segments of what is not explained: connected pixels, and patches of one colour among them."""

import cv2
import numpy as np
from numpy.typing import NDArray

from caprig.monitors.perception.fitting.scoring import tone_cost
from caprig.monitors.perception.regions import grouped
from caprig.robot.geometry.camera import Frame, Pixels
from caprig.robot.geometry.mesh import Colors
from caprig.robot.geometry.transforms import Mask, Vec3, vec3
from caprig.robot.kernels import kernel

FEWEST_PIXELS = 8
DISCOLORED = 0.6
"""A cost of colour above which a pixel is not of its explanation's."""
_JUMP = 0.04
_LIT = 0.88
"""How much of its colour the brightest face of an object usually shows."""
_CELL, _FEWEST_APART = 0.012, 90


def plain_patches(frame: Frame, mask: Mask) -> list[Pixels]:
    """Largest first. Shading does not divide a patch, and a jump in depth does."""
    pixels, color = np.flatnonzero(mask), np.ascontiguousarray(frame.color)
    contrast = cv2.morphologyEx(color, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)).reshape(-1, 3)
    # Patches start where the colour is even, and not from the blend at an edge.
    seeds = pixels[np.argsort(contrast[pixels].sum(axis=1), kind="stable")]
    labels = _grow(color, np.ascontiguousarray(frame.depth), np.ascontiguousarray(mask), seeds)
    return [patch for patch in grouped(pixels, labels.take(pixels)) if len(patch) >= FEWEST_PIXELS]


def tone_of(colors: Colors) -> Vec3:
    """The colour, in full light, of a plain surface that shows these (n, 3)."""
    values = colors[:: len(colors) // 200 + 1].astype(float)
    lengths = np.linalg.norm(values, axis=1) + 1e-6
    hue = np.median(values / lengths[:, None], axis=0)
    return vec3(hue * np.sort(lengths)[len(lengths) * 4 // 5] / _LIT)


@kernel
def _grow(color: Colors, depth: NDArray[np.float32], mask: Mask, seeds: Pixels) -> NDArray[np.int32]:
    height, width = mask.shape
    labels, queue = np.zeros(mask.shape, np.int32), np.empty(len(seeds), np.intp)
    for label, seed in enumerate(seeds):
        if labels[seed // width, seed % width]:
            continue
        labels[seed // width, seed % width], queue[0] = label + 1, seed
        done, count, red, green, blue = 0, 1, 0.0, 0.0, 0.0
        while done < count:
            y, x = divmod(queue[done], width)
            done += 1
            red += (color[y, x, 0] - red) / done
            green += (color[y, x, 1] - green) / done
            blue += (color[y, x, 2] - blue) / done
            for row, column in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
                if (
                    not (0 <= row < height and 0 <= column < width and mask[row, column])
                    or labels[row, column]
                ):
                    continue
                if min(depth[y, x], depth[row, column]) > 0 and abs(depth[y, x] - depth[row, column]) > _JUMP:
                    continue
                r, g, b = (
                    float(color[row, column, 0]),
                    float(color[row, column, 1]),
                    float(color[row, column, 2]),
                )
                if tone_cost(r, g, b, red, green, blue, 0.08, 0.5, 2.0) < 0.5:
                    labels[row, column], queue[count] = label + 1, row * width + column
                    count += 1
    return labels


def apart_on_the_table(frame: Frame, pixels: Pixels, cell: float = _CELL) -> list[Pixels]:
    """Things that overlap in the picture may stand apart. Pixels with no reading are then left out."""
    read = pixels[frame.depth.take(pixels) > 0]
    if len(read) < 2 * _FEWEST_APART:
        return [pixels]
    flat = frame.points_at(read)[:, :2]
    cells = tuple(np.minimum((flat - flat.min(axis=0)) / cell, 400).astype(int).T)
    counts = np.zeros((cells[0].max() + 1, cells[1].max() + 1), int)
    np.add.at(counts, cells, 1)
    # Smeared depth leaves a thin trail of points between two objects.
    labels = cv2.connectedComponents((counts > 3).astype(np.uint8))[1][cells]
    pieces = [read[labels == label] for label in np.flatnonzero(np.bincount(labels) > _FEWEST_APART) if label]
    return pieces if len(pieces) > 1 else [pixels]
