"""Taking a heap of plain-coloured simple shapes apart, from the top down."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import combinations

import numpy as np

from caprig.monitors.perception.colors import Colors, color_name
from caprig.monitors.perception.fitting import scoring as s
from caprig.monitors.perception.fitting.explanation import Explanation
from caprig.monitors.perception.fitting.hypothesis import Hypothesis
from caprig.monitors.perception.fitting.proposals import Segment
from caprig.monitors.perception.fitting.recognition import Detection, interpenetrate, is_clear
from caprig.monitors.perception.fitting.refinement import refined, rested, tilted_if_better
from caprig.monitors.perception.primitives import best_primitive
from caprig.monitors.perception.regions import blobs, grown, shrunk
from caprig.monitors.perception.resting import gap_under, is_flat
from caprig.monitors.perception.segments import FEWEST_PIXELS, plain_patches, tone_of
from caprig.robot.geometry.camera import Pixels
from caprig.robot.geometry.transforms import Mask

DISCOLORED = 0.6
"""A cost of colour above which a pixel is not of its explanation's."""
_MOST_SHAPES, _MOST_FAILURES = 24, 2
_PLAIN = 0.85
"""The share of a heap that its patches must cover. Print breaks up into smaller ones."""
_SMALLEST_PATCH = 0.00016
"""In square metres."""
_MINOR = 0.12
"""A patch that is this small a share of the largest waits, as it may be only a glint or a blend."""
_SMALLEST_BLOCK = 0.022
_MOST_LEFT = 0.04
"""As a share of a shape's pixels. More than this beside it is a handle, a cap or print."""
_TOUCHING = 0.01
_COMPACT = 1.8
"""The most that a block's length is of its thickness. A longer piece may be a limb."""
_FLUSH, _LID = 0.006, 0.014


def plain_shapes(explanation: Explanation, mask: Mask) -> list[Detection]:
    """Adds to the explanation those that account for a whole object among the unexplained `mask`."""
    found: list[Detection] = []
    left, failures = _left_in(explanation, mask, mask), 0
    if sum(map(len, plain_patches(explanation.frame, left)[:_MOST_SHAPES])) < _PLAIN * np.count_nonzero(left):
        return []
    patches = _patches(explanation, left)
    untried = left.copy()
    while patches and len(found) < _MOST_SHAPES and failures < _MOST_FAILURES:
        # Nothing hides the highest.
        patches = [patch for patch in patches if len(patch) > _MINOR * len(patches[0])]
        segment = max((Segment(explanation, patch, explanation.solids) for patch in patches), key=_top)
        with _favouring(explanation, segment.pixels):
            hypothesis = _shape_of(segment)
        if hypothesis:
            explanation.add(hypothesis)
            found.append(Detection(hypothesis, color_name(_colors(explanation, segment.pixels))))
            left = _left_in(explanation, mask, explanation.unexplained())
        else:
            untried.put(segment.pixels, False)
            failures += 1
        patches = _patches(explanation, left & untried)
    if len(found) > 1:
        found = _refitted(explanation, found)
        left = _left_in(explanation, mask, explanation.unexplained())
    return _whole_objects(explanation, found, left) if found else []


@contextmanager
def _favouring(explanation: Explanation, pixels: Pixels) -> Iterator[None]:
    """Meanwhile a shape gains nothing by spreading over a neighbour of another colour."""
    costs, tones = explanation.image.pixels[..., s.COST], explanation.image.pixels[..., s.TONE_COST]
    others = (tones > DISCOLORED) & ~explanation.mask(pixels)
    before = costs[others]
    costs[others] = DISCOLORED
    try:
        yield
    finally:
        costs[others] = before


def _top(segment: Segment) -> float:
    return segment.top


def _colors(explanation: Explanation, pixels: Pixels) -> Colors:
    return explanation.frame.color.reshape(-1, 3)[pixels]


def _left_in(explanation: Explanation, mask: Mask, unexplained: Mask) -> Mask:
    """Without the fringe of the background that depth spreads over."""
    is_discolored = explanation.image.pixels[..., s.TONE_COST] > DISCOLORED
    is_fringe = grown(is_discolored, explanation.smear) & ~is_discolored
    return np.asarray(mask & unexplained & ~(is_fringe & ~shrunk(unexplained, explanation.smear)))


def _patches(explanation: Explanation, mask: Mask) -> list[Pixels]:
    patches = plain_patches(explanation.frame, mask)[:_MOST_SHAPES]
    if not patches:
        return []
    pitch = explanation.pitch_at(explanation.points_behind(patches[0][:1])[0])
    fewest = max(2 * FEWEST_PIXELS, _SMALLEST_PATCH / pitch**2)
    is_discolored = explanation.image.pixels[..., s.TONE_COST] > DISCOLORED
    taken = is_discolored | (explanation.image.owners > 0)
    fringe = grown(taken, 2 * explanation.smear) & ~taken
    return [patch for patch in patches if len(patch) >= fewest and fringe.take(patch).mean() < 0.8]


def _shape_of(segment: Segment) -> Hypothesis | None:
    explanation = segment.explanation
    tone = tone_of(_colors(explanation, segment.pixels))
    hypothesis = best_primitive(segment, tone, finished=3, least_gain=0.2 * segment.cost)
    if hypothesis is None:
        return None
    sighting = explanation.sight(hypothesis)
    is_poor = sighting.gain < 0.7 * segment.cost or not _is_snug(explanation, hypothesis)
    if is_poor and not (segment.loads or hypothesis.solid.is_container) and sighting.gain > segment.cost / 2:
        free = replace(hypothesis, part=replace(hypothesis.part, is_uniform=False))
        tilted, _ = tilted_if_better(explanation, free, sighting.gain, min(hypothesis.solid.size) / 5)
        if tilted is not free:
            step = 2 * explanation.pitch_at(tilted.solid.position)
            hypothesis, _ = refined(explanation, tilted, step, tilt=True, resize=True)
    is_free = not any(interpenetrate(hypothesis.solid, other) for other in explanation.solids)
    return hypothesis if is_free and _is_snug(explanation, hypothesis) else None


def _is_snug(explanation: Explanation, hypothesis: Hypothesis) -> bool:
    """What is mostly covered shows only near edges, where depth is smeared."""
    sighting = explanation.sight(hypothesis)
    if sighting.in_view < 0.6:
        return sighting.is_there and sighting.tone_share > 0.7 and sighting.depth_share > 0.4
    return is_clear(sighting) and sighting.doubt < 0.06


def _refitted(explanation: Explanation, found: list[Detection]) -> list[Detection]:
    """From the bottom up, each on its support and with all its neighbours in place."""
    fitted = []
    for one in sorted(found, key=lambda one: (not one.solid.is_container, one.solid.top)):
        hypothesis = one.hypothesis
        if is_flat(one.solid):
            explanation.remove(hypothesis)
            explanation.add(hypothesis := rested(explanation, hypothesis, explanation.solids, resize=True)[0])
        fitted.append(replace(one, hypothesis=hypothesis))
    return fitted


def _whole_objects(explanation: Explanation, found: list[Detection], left: Mask) -> list[Detection]:
    """Takes back the shapes that may be only a part of something."""
    masks = {one: explanation.mask_of(one.hypothesis) for one in found}
    doubtful = {one for pair in combinations(found, 2) if _are_one_body(explanation, *pair) for one in pair}
    # A small thing in the air is the cap of something that does not show as well.
    doubtful |= {one for one in found if min(one.solid.size) < _SMALLEST_BLOCK < gap_under(one.solid, explanation.solids)}
    while True:
        for one in doubtful:
            explanation.remove(one.hypothesis)
            left = left | masks.pop(one)
        pieces = blobs(left)
        doubtful = {one for one, own in masks.items() if _runs_on(explanation, one, own, pieces)}
        if not doubtful:
            return list(masks)


def _runs_on(explanation: Explanation, one: Detection, own: Mask, pieces: list[Pixels]) -> bool:
    """Whether an unexplained piece is attached to it, and is not merely in it."""
    solid, beside = one.solid, grown(own, explanation.smear + 1)
    is_a_block = one.part.is_uniform and solid.size[0] > _SMALLEST_BLOCK
    fewest = max(2 * FEWEST_PIXELS, _MOST_LEFT * np.count_nonzero(own))
    for piece in pieces:
        if len(piece) < fewest or not beside.take(piece).any():
            continue
        if is_a_block and color_name(_colors(explanation, piece)) != one.color:
            continue
        points = explanation.points_at(piece[:: len(piece) // 300 + 1])
        if not len(points):
            continue
        sigma = explanation.sigma_at(solid.position)
        distances = solid.distance(points)
        if solid.opens_upwards and (solid.depth_inside(points) > 0).mean() > 0.75:
            if np.percentile(distances, 60) > _FLUSH + sigma:
                continue
            return True
        if distances.min() < _TOUCHING + sigma and np.percentile(points[:, 2], 75) > 2 * sigma:
            return True
    return False


def _are_one_body(explanation: Explanation, first: Detection, second: Detection) -> bool:
    """Limbs of one colour, the bands of a can, or a thing and its lid."""
    a, b = sorted((first.solid, second.solid), key=lambda solid: solid.position[2])
    if a.is_container != b.is_container:
        # A rim that catches the light.
        vessel, other = (a, b) if a.is_container else (b, a)
        return other.bottom > max(vessel.top - _LID - _FLUSH, vessel.floor + _LID) and other.top < vessel.top + _LID
    if a.is_container or math.dist(a.position, b.position) > max(a.size) + max(b.size):
        return False
    if a.distance(b.surface[0]).min() > _FLUSH + explanation.sigma_at(a.position):
        return False
    if first.color == second.color:
        return any(max(solid.size) > _COMPACT * min(solid.size) for solid in (a, b))
    is_stacked = b.bottom > a.top - _LID
    is_flush = a.model.round_axes and b.model.round_axes and abs(a.size[0] - b.size[0]) < _FLUSH
    return bool(is_flush and is_stacked) or min(b.size) < _LID or max(*a.size, *b.size) < _SMALLEST_BLOCK
