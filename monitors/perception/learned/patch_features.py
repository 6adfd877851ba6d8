"""What tells a whole object from a part of one, and two patches of one object from those of two."""

import math

import numpy as np

from caprig.monitors.perception.learned import patches as p
from caprig.monitors.perception.learned.cells import Labels
from caprig.monitors.perception.learned.patches import Patches
from caprig.robot.geometry.transforms import Array

_TURN = 2 * math.pi / p.SIDES


def pair_features(patches: Patches, borders: Labels) -> Array:
    """One row for each of these borders, told from the smaller patch to the larger."""
    sums, reaches, ends = patches.sums, patches.reaches, patches.ends[borders]
    swapped = sums[ends[:, 0], p.AREA] > sums[ends[:, 1], p.AREA]
    a, b = np.where(swapped[:, None], ends[:, ::-1], ends).T
    small, large = sums[a] / sums[a, :1], sums[b] / sums[b, :1]
    length = patches.seams[borders, p.LENGTH]
    seam = patches.seams[borders] / (length[:, None] + 1e-6)
    steps = patches.steps[borders] * np.where(swapped, -1, 1)[:, None] / (length[:, None] + 1e-6)
    height, meet = seam[:, p.HEIGHT], length > 0
    around = _perimeters(patches)
    columns = [meet, np.log(length + 0.02), seam[:, p.SIGNS], steps, np.tanh(height)]
    columns.append(_deviation(seam[:, p.HEIGHT_SQUARE] - height**2))
    shapes = [_shape(sums[one], reaches[one]) for one in (a, b)]
    union = _shape(sums[a] + sums[b], np.maximum(reaches[a], reaches[b]))
    share = (sums[a, p.AREA] / (sums[a, p.AREA] + sums[b, p.AREA]))[:, None]
    columns += [*shapes, union, union - share * shapes[0] - (1 - share) * shapes[1]]
    for one, mean in ((a, small), (b, large)):
        columns += [length / around[one], sums[one, p.RIM] / around[one], *_looks(mean)]
        columns += [np.tanh(3 * (reaches[one, p.TOP] - height)) * meet]
        columns += [np.tanh(3 * (height + reaches[one, p.UNDERSIDE])) * meet]
    return np.column_stack([*columns, *_likeness(small, large), *_arrangement(reaches[a], reaches[b])])


def patch_features(patches: Patches, sameness: Array) -> Array:
    """One row for each patch, given for each border the probability that one object is on both sides."""
    sums, around = patches.sums, _perimeters(patches)
    area, (first, second) = sums[:, p.AREA], patches.ends.T
    likeliest, behind = np.zeros(len(sums)), np.zeros((len(sums), 2))
    np.maximum.at(likeliest, np.where(area[first] < area[second], first, second), sameness)
    np.add.at(behind, first, patches.steps)
    np.add.at(behind, second, -patches.steps)
    columns = [_shape(sums, patches.reaches), *_looks(sums / area[:, None]), np.log(likeliest + 0.01)]
    return np.column_stack(
        [*columns, sums[:, p.RIM] / around, np.log(area / around), behind / around[:, None]]
    )


def _perimeters(patches: Patches) -> Array:
    shared = np.bincount(patches.ends.ravel(), np.repeat(patches.seams[:, p.LENGTH], 2), len(patches.sums))
    perimeters: Array = shared + patches.sums[:, p.RIM] + 1e-6
    return perimeters


def _looks(mean: Array) -> list[Array]:
    normal, tone, palette = mean[:, p.NORMAL], mean[:, p.TONE], mean[:, p.PALETTE]
    return [
        mean[:, [p.UNREAD, p.CERTAINTY, p.LEVEL]],
        mean[:, p.STRANGENESS],
        *(normal[:, 2], np.linalg.norm(normal, axis=1)),
        *(tone[:, 0], _deviation(mean[:, p.TONE_SQUARE] - (tone**2).sum(axis=1))),
        *(palette.max(axis=1), palette[:, :2].sum(axis=1)),
    ]


def _shape(sums: Array, reaches: Array) -> Array:
    """Size, convexity, and how well a plane, an upright cylinder and any turned shape fit."""
    area, footprint = sums[:, p.AREA], reaches[:, p.FOOTPRINT]
    moments = sums[:, p.MOMENTS].reshape(-1, p.TERMS, p.TERMS) / area[:, None, None]
    spread = moments[:, 1:, 1:] - moments[:, 1:, :1] * moments[:, :1, 1:]
    widths = footprint[:, : p.SIDES // 2] + footprint[:, p.SIDES // 2 :]
    boxed = (widths[:, : p.SIDES // 4] * widths[:, p.SIDES // 4 :]).min(axis=1)
    top, bottom = reaches[:, p.TOP], -reaches[:, p.UNDERSIDE]
    columns = [np.log(area) / 2, np.tanh(top), np.tanh(2 * bottom), np.tanh(top - bottom)]
    columns += [np.tanh(widths.min(axis=1)), np.tanh(widths.max(axis=1) / 2), np.tanh(moments[:, 0, 3])]
    columns += [
        area / _area(reaches[:, p.SILHOUETTE]),
        _area(footprint) / boxed,
        np.log(_area(footprint)) / 2,
    ]
    columns += [
        _deviation(np.linalg.eigvalsh(spread[:, :3, :3])),
        _deviation(np.linalg.eigvalsh(spread[:, :2, :2])),
    ]
    # Taking x and y out of x² + y² leaves a cylinder's misfit; taking z and z² out too, any turned shape's.
    width = widths.mean(axis=1)
    for term in range(4):
        pivot = spread[:, term]
        spread = spread - pivot[:, :, None] * pivot[:, None] / (pivot[:, term, None, None] + 1e-5)
        columns += [_deviation(spread[:, 4, 4] / width**2)] if term % 2 else []
    return np.column_stack(columns)


def _likeness(small: Array, large: Array) -> list[Array]:
    """From the means over each patch."""
    change = small[:, p.TONE] - large[:, p.TONE]
    way = (small[:, p.MOMENTS] - large[:, p.MOMENTS])[:, 1:4]
    apart, shift = np.linalg.norm(way, axis=1) + 0.01, small[:, p.PLACE] - large[:, p.PLACE]
    tints = [(mean[:, p.TONE][:, 1:] - 6.4) / (mean[:, p.TONE][:, :1] + 0.5) for mean in (small, large)]
    return [
        np.tanh(change[:, 0]),
        np.log(np.linalg.norm(change[:, 1:], axis=1) + 0.1),
        np.log(np.linalg.norm(tints[0] - tints[1], axis=1) + 0.1),
        np.minimum(small[:, p.PALETTE], large[:, p.PALETTE]).sum(axis=1),
        (small[:, p.NORMAL] * large[:, p.NORMAL]).sum(axis=1),
        *((mean[:, p.NORMAL] * way).sum(axis=1) / apart for mean in (small, large)),
        *(np.tanh(3 * (mean[:, p.NORMAL] * way).sum(axis=1)) for mean in (small, large)),
        np.tanh(np.hypot(way[:, 0], way[:, 1])),
        np.tanh(2 * way[:, 2]),
        np.tanh(2 * np.abs(shift[:, 0])),
        np.tanh(2 * shift[:, 1]),
    ]


def _arrangement(small: Array, large: Array) -> list[Array]:
    """How far each reaches beyond the other and into it: in height, from above and in the image."""
    columns = [np.tanh(3 * (small[:, :2] - large[:, :2])), np.tanh(3 * (small[:, :2] + large[:, 1::-1]))]
    for outline in (p.FOOTPRINT, p.SILHOUETTE):
        first, second = small[:, outline], large[:, outline]
        beyond = np.sort(first - second, axis=1)[:, [0, p.SIDES // 4, p.SIDES // 2, -p.SIDES // 4, -1]]
        into = (first + np.roll(second, p.SIDES // 2, axis=1)).min(axis=1)
        added = _area(np.maximum(first, second)) - _area(second)
        columns += [np.tanh(3 * beyond), np.tanh(3 * into), np.log(added / _area(first) + 0.1)]
    return columns


def _area(reaches: Array) -> Array:
    """Of the convex polygon that reaches this far in each direction."""
    sides = np.roll(reaches, 1, axis=1) + np.roll(reaches, -1, axis=1) - 2 * math.cos(_TURN) * reaches
    area: Array = (reaches * sides).sum(axis=1) / (2 * math.sin(_TURN))
    return area


def _deviation(variance: Array) -> Array:
    """On a log scale, with a floor of about a millimetre."""
    return np.log(np.maximum(variance, 0) + 1e-4) / 4
