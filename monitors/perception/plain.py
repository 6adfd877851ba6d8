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
from caprig.monitors.perception.fitting.refinement import rested
from caprig.monitors.perception.primitives import best_primitive, tilted_box
from caprig.monitors.perception.regions import grown, hull_of, shrunk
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
_FEWEST_TO_HALVE, _SQUAT = 150, 1.25
_INDIFFERENT = 0.3
"""About what a pixel costs when a shape explains it."""
_GOOD, _TILT_MUST_GAIN = 0.8, 0.12
"""As shares of a patch's cost."""
_LARGEST_TILTED = 0.1
_MINOR = 0.12
"""A patch that is this small a share of the largest waits, as it may be only a glint or a blend."""


def plain_shapes(explanation: Explanation, mask: Mask) -> list[Detection]:
    """Adds to the explanation those that account for a whole object among the unexplained `mask`."""
    found: list[Detection] = []
    left, failures = _left_in(explanation, mask, mask), 0
    if _is_printed(explanation, left):
        return []
    found += _faint_container(explanation, left)
    left = _left_in(explanation, mask, explanation.unexplained()) if found else left
    patches = _patches(explanation, left)
    untried = left.copy()
    while patches and len(found) < _MOST_SHAPES and failures < _MOST_FAILURES:
        # Nothing hides the highest.
        patches = [patch for patch in patches if len(patch) > _MINOR * len(patches[0])]
        segment = max((Segment(explanation, patch, explanation.solids) for patch in patches), key=_top)
        with _favouring(explanation, segment.pixels, DISCOLORED):
            hypothesis = _shape_of(segment)
        hypothesis = hypothesis or _block_at_an_end(segment)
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
def _favouring(explanation: Explanation, pixels: Pixels, cost: float) -> Iterator[None]:
    """Meanwhile a neighbour's pixels have only this cost, so that a shape does not spread over them."""
    costs, tones = explanation.image.pixels[..., s.COST], explanation.image.pixels[..., s.TONE_COST]
    others = (tones > DISCOLORED) & ~explanation.mask(pixels)
    before = costs[others]
    costs[others] = cost
    try:
        yield
    finally:
        costs[others] = before


def _faint_container(explanation: Explanation, mask: Mask) -> list[Detection]:
    """Of a container that has the table's colour, only pieces of the rim stand out."""
    tones = explanation.image.pixels[..., s.TONE_COST][mask]
    if len(tones) < FEWEST_PIXELS or np.median(tones) > DISCOLORED:
        return []
    pixels = np.flatnonzero(hull_of(mask))
    hypothesis = (
        _shape_of(Segment(explanation, pixels, explanation.solids)) if len(pixels) > 2 * len(tones) else None
    )
    if not (hypothesis and hypothesis.solid.is_container):
        return []
    explanation.add(hypothesis)
    return [Detection(hypothesis, color_name(_colors(explanation, pixels)))]


def _is_printed(explanation: Explanation, mask: Mask) -> bool:
    core = shrunk(mask & (explanation.image.pixels[..., s.TONE_COST] > DISCOLORED), 1)
    patches = plain_patches(explanation.frame, mask)[:_MOST_SHAPES]
    return bool(
        sum(np.count_nonzero(core.take(patch)) for patch in patches) < _PLAIN * np.count_nonzero(core)
    )


def _block_at_an_end(segment: Segment) -> Hypothesis | None:
    """Blocks of one colour that touch are one patch."""
    explanation = segment.explanation
    pixels = segment.pixels[explanation.frame.depth.take(segment.pixels) > 0]
    if len(pixels) < _FEWEST_TO_HALVE:
        return None
    points = explanation.points_at(pixels)
    axis = np.linalg.eigh(np.cov(points.T))[1][:, 2]
    along = points @ axis * np.sign(axis[2] or 1)
    end = Segment(explanation, pixels[along > np.percentile(along, 60)], segment.supports)
    with _favouring(explanation, end.pixels, _INDIFFERENT):
        block = best_primitive(
            end, tone_of(_colors(explanation, end.pixels)), finished=1, least_gain=end.cost / 2
        )
    is_a_block = (
        block and block.solid.shape == "box" and max(block.solid.size) < _SQUAT * min(block.solid.size)
    )
    return block if block and is_a_block and _is_snug(explanation, block) else None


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
    is_poor = sighting.gain < _GOOD * segment.cost and sighting.in_view > 0.8 and not segment.loads
    if is_poor and not hypothesis.solid.is_container and max(hypothesis.solid.size) < _LARGEST_TILTED:
        tilted = tilted_box(segment, tone)
        is_better = explanation.sight(tilted).merit > sighting.merit + _TILT_MUST_GAIN * segment.cost
        hypothesis = tilted if is_better and not is_flat(tilted.solid) else hypothesis
    is_free = not any(interpenetrate(hypothesis.solid, other) for other in explanation.solids)
    return hypothesis if is_free and _is_snug(explanation, hypothesis) else None


def _is_snug(explanation: Explanation, hypothesis: Hypothesis) -> bool:
    """What is mostly covered shows only near edges, where depth is smeared."""
    sighting = explanation.sight(hypothesis)
    if sighting.in_view < 0.6:
        is_telling = sighting.gain > 0.4 * sighting.visible
        return is_telling and sighting.is_there and sighting.tone_share > 0.7 and sighting.depth_share > 0.4
    # The fringe of what covers a part of it counts against it too.
    return is_clear(sighting) and sighting.doubt < 0.06 + 0.15 * (1 - sighting.in_view)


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
