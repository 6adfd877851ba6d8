"""Everything that is not a plain simple solid: printed, irregular or flat things."""

import heapq
from collections import defaultdict
from collections.abc import Sequence

import cv2
import numpy as np

from caprig.monitors.perception.cells import Borders, Labels, borders_of, cell_means, cells_of
from caprig.monitors.perception.colors import tones
from caprig.monitors.perception.mending import mended
from caprig.monitors.perception.novelty import MIN_AREA, MIN_LIFT, is_new, pitch_of_the_new
from caprig.monitors.perception.peel import MIN_PIXELS
from caprig.monitors.perception.primitives import Piece
from caprig.monitors.perception.regions import blobs, grouped, grown, shrunk
from caprig.monitors.perception.stacks import storeys_of
from caprig.monitors.perception.tabletop import unlike_the_table
from caprig.monitors.perception.view import View, as_bytes
from caprig.robot.geometry.camera import Pixels
from caprig.robot.geometry.transforms import Array, Mask
from caprig.robot.objects.solid import Solid

_SURELY_RAISED = 0.022
_PARTED = 0.42
_MAX_SPREAD = 8
_STRIKING = 1.7
_INVISIBLE = 6.0


def cluttered_objects(view: View, free: Mask, solids: Sequence[Solid]) -> list[Piece]:
    """The objects among the `free` pixels that are no part of `solids`."""
    if (pitch := pitch_of_the_new(view, free, solids)) is None:
        return []
    cells, unlike = cells_of(view, pitch), unlike_the_table(view)
    borders = borders_of(view, cells, pitch)
    strange = cell_means(cells, unlike > 1) > 0.5
    standing = _standing(view, free, cells, strange)
    # Pixels without depth belong to an object only where they are a hole in it, not its shadow.
    usable = free | ((view.depth == 0) & shrunk(grown(view.raised & free, 8), 7))
    vacant = cell_means(cells, usable) > 0.5
    owners = _spread(np.where(standing, _agglomerated(borders, standing), -1), borders, strange & vacant)
    taken = owners[cells] >= 0
    pixels = np.flatnonzero(taken & usable)
    groups = mended(view, grouped(pixels, owners[cells.take(pixels)]))
    groups = [group for group in groups if _stands_out(view, group, unlike, taken)]
    taken = view.mask(np.concatenate([np.empty(0, np.intp), *groups]))
    left = usable & ~taken
    groups = [_with_holes(view, group, left) for group in groups]
    groups += _flat_things(view, free & left & ~grown(taken, 4), unlike)
    return [piece for group in groups if is_new(view, group, solids) for piece in storeys_of(view, group)]


def _standing(view: View, free: Mask, cells: Labels, strange: Mask) -> Mask:
    """For each cell, whether depth tells it from the table."""
    above = view.raised & free
    raised = cell_means(cells, above, view.depth > 0) > 0.5
    # Depth cameras smear an object over the table round it, so the table's colour counts only deep
    # inside, or where the whole object has it.
    deep = cell_means(cells, shrunk(grown(above, 2), 2 + view.frame.intrinsics.width // 100)) > 0.5
    high = cell_means(cells, view.height, view.depth > 0) > _SURELY_RAISED
    blob = np.asarray(cv2.connectedComponents(as_bytes(raised[cells]), connectivity=4)[1], np.int32)
    camouflaged = cell_means(cells, (cell_means(blob, strange[cells]) < 0.3)[blob]) > 0.5
    standing: Mask = raised & (strange | (deep & high) | camouflaged)
    return standing


def _spread(owners: Labels, borders: Borders, open_cells: Mask) -> Labels:
    """Groups grown into open cells of their own colour: feet, the floors of bowls, spots without depth."""
    alike = borders.contrast < 0.25
    source = np.concatenate([borders.first[alike], borders.second[alike]])
    target = np.concatenate([borders.second[alike], borders.first[alike]])
    for _ in range(_MAX_SPREAD):
        reached = (owners[source] >= 0) & (owners[target] < 0) & open_cells[target]
        owners[target[reached]] = owners[source[reached]]
    return owners


def _agglomerated(borders: Borders, standing: Mask) -> Labels:
    """For each cell, its group. Groups join while the mean over their whole border shows one surface."""
    both = standing[borders.first] & standing[borders.second]
    ends = np.sort([borders.first[both], borders.second[both]], axis=0).astype(np.int64)
    pairs, pair_of = np.unique(ends[0] * len(standing) + ends[1], return_inverse=True)
    totals, lengths = np.bincount(pair_of, borders.parting[both]), np.bincount(pair_of)
    links: dict[int, dict[int, tuple[float, int]]] = defaultdict(dict)
    queue = []
    for pair, total, length in zip(pairs.tolist(), totals.tolist(), lengths.tolist(), strict=True):
        a, b = divmod(pair, len(standing))
        links[a][b] = links[b][a] = total, length
        queue.append((total / length, length, a, b))
    heapq.heapify(queue)
    owner = np.arange(len(standing), dtype=np.int32)
    while queue and queue[0][0] < _PARTED:
        _, length, a, b = heapq.heappop(queue)
        if links[a].get(b, (0.0, 0))[1] != length:
            continue
        a, b = (a, b) if len(links[a]) >= len(links[b]) else (b, a)
        owner[b] = a
        for other, (total, length) in links.pop(b).items():
            del links[other][b]
            if other != a:
                before = links[a].get(other, (0.0, 0))
                total, length = total + before[0], length + before[1]
                links[a][other] = links[other][a] = total, length
                heapq.heappush(queue, (total / length, length, a, other))
    while (owner[owner] != owner).any():
        owner = owner[owner]
    return owner


def _stands_out(view: View, pixels: Pixels, unlike: Array, taken: Mask) -> bool:
    """Whether it is more than a ripple in the table's depth, or a neighbour's depth smeared over it."""
    read = pixels[view.depth.take(pixels) > 0]
    if len(read) < MIN_PIXELS:
        return False
    height = np.percentile(view.height.take(read), 90) / view.ripple(read)
    strangeness = float(np.median(unlike.take(pixels)))
    mask = view.mask(pixels)
    halo = grown(mask, 3) & ~mask
    if strangeness < _STRIKING and (halo & taken).sum() > 0.15 * halo.sum() and (halo & ~taken).any():
        own, beside = (np.median(tones(view.color[part][None])[0], axis=0) for part in (mask, halo & ~taken))
        if np.linalg.norm(own - beside) < _INVISIBLE:
            return False
    return bool(height > 2 or (height > 0.5 and strangeness > _STRIKING))


def _with_holes(view: View, pixels: Pixels, vacant: Mask) -> Pixels:
    """The pixels and the vacant ones that they enclose, which it takes: a bowl's floor, a glint."""
    filled = np.zeros(vacant.shape, np.uint8)
    outlines = cv2.findContours(as_bytes(view.mask(pixels)), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    cv2.drawContours(filled, outlines, -1, (1,), cv2.FILLED)
    holes = np.flatnonzero(vacant & (filled > 0))
    vacant.put(holes, False)
    return np.concatenate([pixels, holes])


def _flat_things(view: View, free: Mask, unlike: Array) -> list[Pixels]:
    """Patches that differ from the table in colour and, on average, lie a little above their surroundings."""
    strange = shrunk(grown(free & (unlike > 1), 2), 2)
    things = []
    for blob in blobs(grown(shrunk(strange, 2), 2) & free):
        if view.area(blob) > MIN_AREA and np.percentile(unlike.take(blob), 75) > _STRIKING:
            patch = view.mask(blob)
            around = grown(patch, 10) & ~grown(patch, 4) & free
            if (
                around.sum() > len(blob) / 4
                and view.height[patch].mean() > view.height[around].mean() + MIN_LIFT
            ):
                # Blur has carried a vivid colour a pixel past its edge.
                kept = shrunk(patch, 1).take(blob) | (unlike.take(blob) > np.median(unlike.take(blob)) / 2)
                things.append(blob[kept])
    return things
