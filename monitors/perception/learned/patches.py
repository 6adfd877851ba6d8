"""Patches of cells, described by sums and maxima alone so that joining two is cheap."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from caprig.monitors.perception.colors import FAMILIES
from caprig.monitors.perception.learned.cells import Labels
from caprig.monitors.perception.learned.mosaic import Mosaic
from caprig.robot.geometry.transforms import Array, Mask

SIDES = 16
COMPASS = np.array(
    [np.cos(np.arange(SIDES) * 2 * np.pi / SIDES), np.sin(np.arange(SIDES) * 2 * np.pi / SIDES)]
)
"""Outlines are kept as how far a patch reaches in each of these directions."""
TERMS = 6
"""Of a point: 1, x, y, z, z² and x² + y². Their products give the best plane, cylinder, cone or ball."""

# The columns of `sums`, each weighted by area.
AREA, UNREAD, CERTAINTY, RIM, LEVEL, TONE_SQUARE = range(6)
TONE, NORMAL, PLACE, STRANGENESS = np.s_[6:9], np.s_[9:12], np.s_[12:14], np.s_[14:17]
PALETTE = np.s_[17 : 17 + len(FAMILIES)]
MOMENTS = np.s_[-TERMS * TERMS :]
# The columns of `reaches`.
TOP, UNDERSIDE = range(2)
FOOTPRINT, SILHOUETTE = np.s_[2 : 2 + SIDES], np.s_[2 + SIDES :]
# The columns of `seams`, each weighted by length.
LENGTH, HEIGHT, HEIGHT_SQUARE = range(3)
SIGNS = np.s_[3:]


@dataclass(frozen=True, eq=False)
class Patches:
    """Lengths are in decimetres, which keeps every number near 1."""

    owners: Labels
    """For each cell, its patch, or -1."""
    sums: Array
    reaches: Array
    ends: Labels
    """(borders, 2): the patches either side, the lower number first."""
    seams: Array
    steps: Array
    """(borders, 2): how much farther and how much higher the first patch is there, weighted by length."""

    @classmethod
    def of(cls, mosaic: Mosaic, chosen: Mask, certainty: Array, strangeness: Array) -> Self:
        """One patch for each chosen cell. `strangeness` (cells, 3) compares its colour with the table's."""
        eye, pitch = 10 * mosaic.view.eye, 10 * mosaic.pitch
        points, count = 10 * mosaic.points, len(chosen)
        distance = np.linalg.norm(points - eye, axis=1)
        places, area, length = mosaic.places * pitch, mosaic.counts * pitch**2, mosaic.lengths * pitch
        x, y, z = (points - (*points[chosen, :2].mean(axis=0), 0)).T
        terms = np.column_stack([np.ones(count), x, y, z, z**2, x**2 + y**2])
        inner = chosen[mosaic.ends].all(axis=1)
        rim = np.bincount(mosaic.ends[~inner].ravel(), np.repeat(length[~inner], 2), count)
        families = np.bincount(
            (mosaic.cells * len(FAMILIES) + mosaic.view.family).ravel(), None, count * len(FAMILIES)
        )
        tones = mosaic.tones / 20
        columns = [np.ones(count), mosaic.unread, certainty, rim / area, mosaic.normals[:, 2] > 0.85]
        columns += [(tones**2).sum(axis=1), tones, mosaic.normals, places, strangeness]
        columns += [families.reshape(count, -1) / mosaic.counts[:, None]]
        columns += [(terms[:, :, None] * terms[:, None]).reshape(count, -1)]
        outlines = np.column_stack([x, y]) @ COMPASS + 0.02, places @ COMPASS + np.sqrt(area)[:, None] / 2
        a, b = mosaic.ends[inner].T
        height, length = (z[a] + z[b]) / 2, length[inner, None]
        owners = np.where(chosen, np.cumsum(chosen) - 1, -1).astype(np.int32)
        return cls(
            owners,
            (np.column_stack(columns) * area[:, None])[chosen],
            np.column_stack([z, -z, *outlines])[chosen],
            owners[mosaic.ends[inner]],
            np.column_stack([np.ones(len(a)), height, height**2, mosaic.seams[inner]]) * length,
            np.tanh(4 * np.column_stack([distance[a] - distance[b], z[a] - z[b]])) * length,
        )

    def joined(self, pairs: Labels) -> Self:
        """With each of the pairs (n, 2) made one. No patch is in two of them."""
        kept, gone = pairs.T
        sums, reaches = self.sums.copy(), self.reaches.copy()
        sums[kept] += sums[gone]
        reaches[kept] = np.maximum(reaches[kept], reaches[gone])
        stays = np.ones(len(sums), bool)
        stays[gone] = False
        number = (np.cumsum(stays) - 1).astype(np.int32)
        number[gone] = number[kept]
        owners = np.where(self.owners < 0, -1, number[self.owners])
        borders = _summed(number[self.ends], self.seams, self.steps)
        return type(self)(owners, sums[stays], reaches[stays], *borders)

    def with_neighbours(self, gap: float) -> Self:
        """With an empty border between any two within `gap` metres, as something may hide where they meet."""
        footprint, (top, underside) = self.reaches[:, FOOTPRINT], self.reaches[:, :2].T
        overlap = (footprint[:, None] + np.roll(footprint, SIDES // 2, axis=1)).min(axis=2)
        level = np.minimum(top[:, None] + underside, underside[:, None] + top)
        near = np.argwhere(np.triu(np.minimum(overlap, level) > -10 * gap, 1)).astype(np.int32)
        seams, steps = (np.pad(rows, ((0, len(near)), (0, 0))) for rows in (self.seams, self.steps))
        return type(self)(
            self.owners, self.sums, self.reaches, *_summed(np.vstack([self.ends, near]), seams, steps)
        )


def _summed(ends: Labels, seams: Array, steps: Array) -> tuple[Labels, Array, Array]:
    """One border for each pair of different patches."""
    steps = np.where((ends[:, 0] > ends[:, 1])[:, None], -steps, steps)
    ends = np.sort(ends, axis=1)
    keys = ends[:, 0].astype(np.int64) << 32 | ends[:, 1]
    order = np.argsort(keys, kind="stable")
    order = order[ends[order, 0] != ends[order, 1]]
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    return ends[order[starts]], np.add.reduceat(seams[order], starts), np.add.reduceat(steps[order], starts)
