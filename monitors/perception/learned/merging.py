"""Joining patches, the surest pairs first, until each is one object."""

from collections.abc import Callable

import numpy as np

from caprig.monitors.perception.learned.cells import Labels
from caprig.monitors.perception.learned.patches import AREA, CERTAINTY, Patches
from caprig.robot.geometry.transforms import Array, Mask

Judge = Callable[[Patches, Labels], Array]
"""For some of the borders, the probability that one object is on both sides."""

# Doubtful pairs wait, because larger patches tell more.
_CONFIDENCES = (0.98, 0.94, 0.87, 0.78, 0.68, 0.58, 0.5)
_HIDDEN_GAP = 0.025
_FEW = 120
_WHOLE = 0.9
_SURE = 0.85
_CONCEIVABLE = 0.2


def merged(patches: Patches, judge: Judge) -> Patches:
    known: dict[tuple[float, float], float] = {}
    for confidence in _CONFIDENCES:
        if len(patches.sums) < _FEW:
            patches = patches.with_neighbours(_HIDDEN_GAP)
        while len(pairs := _surest(patches, _judged(patches, judge, known), confidence)):
            patches = patches.joined(pairs)
    return patches


def without_scraps(
    patches: Patches, judge: Judge, wholeness: Callable[[Patches, Array], Array]
) -> tuple[Patches, Mask]:
    """Joins what is no object by itself to its likeliest neighbour. Also tells which patches are objects."""
    known: dict[tuple[float, float], float] = {}
    while True:
        sameness = _judged(patches, judge, known)
        whole = wholeness(patches, sameness)
        smaller = np.take_along_axis(
            patches.ends, patches.sums[patches.ends, AREA].argmin(axis=1)[:, None], 1
        )
        pairs = _surest(patches, sameness * (whole[smaller[:, 0]] < _WHOLE), _CONCEIVABLE)
        if not len(pairs):
            return patches, (whole > 0.5) & (patches.sums[:, CERTAINTY] > _SURE * patches.sums[:, AREA])
        patches = patches.joined(pairs)


def _judged(patches: Patches, judge: Judge, known: dict[tuple[float, float], float]) -> Array:
    """Asks only about the pairs that are not `known`, since most patches sit out a round."""
    keys = [(a, b) for a, b in patches.sums.sum(axis=1)[patches.ends].tolist()]
    if new := [index for index, key in enumerate(keys) if key not in known]:
        known.update(zip((keys[index] for index in new), judge(patches, np.array(new)).tolist(), strict=True))
    return np.array([known[key] for key in keys])


def _surest(patches: Patches, sameness: Array, confidence: float) -> Labels:
    order = np.argsort(-sameness, kind="stable")[: np.count_nonzero(sameness > confidence)]
    taken: set[int] = set()
    pairs = []
    for pair in patches.ends[order].tolist():
        if taken.isdisjoint(pair):
            taken.update(pair)
            pairs.append(pair)
    return np.array(pairs, np.int32)
