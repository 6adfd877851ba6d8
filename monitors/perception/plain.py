"""Taking a heap of plain-coloured simple shapes apart, from the top down."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from caprig.monitors.perception.colors import Colors, color_name
from caprig.monitors.perception.fitting import scoring as s
from caprig.monitors.perception.fitting.explanation import Explanation
from caprig.monitors.perception.fitting.hypothesis import Hypothesis
from caprig.monitors.perception.fitting.proposals import Segment
from caprig.monitors.perception.fitting.recognition import Detection, interpenetrate, is_clear
from caprig.monitors.perception.fitting.refinement import refined, rested, tilted_if_better
from caprig.monitors.perception.primitives import best_primitive
from caprig.monitors.perception.regions import grown, shrunk
from caprig.monitors.perception.resting import is_flat
from caprig.monitors.perception.segments import DISCOLORED, FEWEST_PIXELS, plain_patches, tone_of
from caprig.monitors.perception.wholeness import whole_objects
from caprig.robot.geometry.camera import Pixels
from caprig.robot.geometry.transforms import Mask

_MOST_SHAPES, _MOST_FAILURES = 24, 2
_PLAIN = 0.85
"""The share of a heap that its patches must cover. Print breaks up into smaller ones."""
_SMALLEST_PATCH = 0.00016
"""In square metres."""
_MINOR = 0.12
"""A patch that is this small a share of the largest waits, as it may be only a glint or a blend."""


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
    return whole_objects(explanation, found, left) if found else []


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
        is_telling = sighting.gain > 0.4 * sighting.visible
        return is_telling and sighting.is_there and sighting.tone_share > 0.7 and sighting.depth_share > 0.4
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
