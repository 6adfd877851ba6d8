"""Fitting a known object to a new frame, starting from where it should be."""

import math
from dataclasses import replace
from itertools import product

import numpy as np

from caprig.monitors.perception.fitting.explanation import Explanation
from caprig.monitors.perception.fitting.hypothesis import Hypothesis, Sighting
from caprig.monitors.perception.fitting.joints import search_for
from caprig.monitors.perception.fitting.proposals import Segment
from caprig.monitors.perception.fitting.recognition import is_ruled_out, knows_up
from caprig.monitors.perception.fitting.refinement import refined, rested, stood_if_as_good, tilted_if_better
from caprig.monitors.perception.regions import blobs
from caprig.monitors.perception.resting import flattened, is_flat
from caprig.monitors.tracking.track import Track, least_turned
from caprig.robot.geometry.transforms import transform, turn_between

_FEWEST_TO_FIT = 10
_BETTER_VIEW = 0.25
_AS_GOOD = 0.8
"""The share of its usual quality that a right fit shows."""
_DOUBTFUL = 0.1
_SCAN_STAYS = 0.88
_SAME_SIZE = 0.004
_THIN, _HEADINGS = 3.0, 16


def follow(explanation: Explanation, track: Track, expected: Hypothesis) -> tuple[Hypothesis, Sighting]:
    """Its best pose, which is the `expected` one unless another is plainly better or it was disturbed.

    The explanation must hold all the other objects, and not this one.
    """
    before = explanation.sight(expected)
    if before.visible < _FEWEST_TO_FIT and not track.disturbed:
        return expected, before
    # A scan's own faults let a pose beside the true one gain more, so it stays while it looks as it did.
    looks_as_before = before.is_there and before.gain > _SCAN_STAYS * track.quality * before.visible
    if looks_as_before and not (expected.solid.model.is_exact or track.disturbed):
        return expected, before
    supports, solid = explanation.solids, expected.solid
    resize = track.part.model is None and before.in_view > track.in_view_when_measured + _BETTER_VIEW
    pitch = explanation.pitch_at(solid.position)
    if track.disturbed or before.doubt > _DOUBTFUL:
        step = max(2 * pitch, min(solid.size) / 5)
        best, _ = refined(
            explanation, expected.at(flattened(solid)), step, tilt=not is_flat(solid), resize=resize
        )
        best, gain = rested(explanation, best, supports, resize=resize)
        if not (solid.model.ends_alike and _is_good(explanation.sight(best), track)):
            best, gain = tilted_if_better(explanation, best, gain, step)
            if not is_flat(best.solid):
                best, gain = rested(explanation, best, supports)
        best = stood_if_as_good(explanation, best, supports) if track.is_coarse else best
    else:
        best, gain = refined(explanation, expected, pitch, solid.bottom, resize=resize)
    sighting = explanation.sight(best)
    if not _is_good(sighting, track) and (track.disturbed or sighting.doubt > _DOUBTFUL):
        best, sighting = _searched(explanation, track, *_leaning_in_a_cup(explanation, best, sighting))
    if sighting.is_there and (track.disturbed or resize or is_ruled_out(before.gain, sighting.gain)):
        track.in_view_when_measured = sighting.in_view if resize else track.in_view_when_measured
        return best, sighting
    return expected, before


def _is_good(sighting: Sighting, track: Track) -> bool:
    return sighting.doubt < _DOUBTFUL and sighting.gain > _AS_GOOD * track.quality * sighting.visible


def _leaning_in_a_cup(
    explanation: Explanation, fit: Hypothesis, sighting: Sighting
) -> tuple[Hypothesis, Sighting]:
    """Something long and thin falls against any side of a deep container, and only its end shows."""
    solid = fit.solid
    _, width, length = sorted(solid.size)
    cups = [s for s in explanation.solids if s.opens_upwards and s.depth_inside(solid.position[None])[0] > 0]
    if not cups or length < _THIN * width:
        return fit, sighting
    cup, own, options = cups[0], solid.rotation[:, np.argmax(solid.size)], []
    depth = float(cup.opening_centre[2]) - cup.floor
    low, high = (cup.inner_half(h).min() - width / 2 for h in (cup.floor - cup.bottom + width, math.inf))
    for heading, foothold in product(np.arange(_HEADINGS) * math.tau / _HEADINGS, (low, 0.0)):
        outwards = np.array([math.cos(heading), math.sin(heading), 0.0])
        foot = np.append(cup.opening_centre[:2], cup.floor + width / 4) - foothold * outwards
        along = (foothold + high) * outwards + (0, 0, depth)
        along /= np.linalg.norm(along)
        rotation = turn_between(own * math.copysign(1, own[2]), along) @ solid.rotation
        options.append(fit.at(solid.at(transform(foot + along * length / 2, rotation))))
    starts = sorted(options, key=lambda one: -explanation.sight(one).gain)[:3]
    best, _ = max((refined(explanation, one, width / 4, tilt=True) for one in starts), key=lambda one: one[1])
    other = explanation.sight(best)
    return (best, other) if other.is_there and other.gain > sighting.gain else (fit, sighting)


def _searched(
    explanation: Explanation, track: Track, fit: Hypothesis, sighting: Sighting
) -> tuple[Hypothesis, Sighting]:
    """It may have tumbled where it is, so every pose is tried on the pixels there."""
    outline = explanation.outline_of(fit)
    own = max(blobs(explanation.unexplained()), key=lambda blob: outline.take(blob).sum(), default=None)
    if own is None or outline.take(own).sum() < _FEWEST_TO_FIT or not track.solid.model.is_exact:
        return fit, sighting
    part = replace(track.part, smallest=fit.solid.size, largest=fit.solid.size)
    search = search_for(Segment(explanation, own, explanation.solids), part, track.tone)
    if search.promise <= 0:
        return fit, sighting
    fits = search.fits()
    found = replace(fits[0][0], part=track.part)
    other = explanation.sight(found)
    if not (other.is_there and is_ruled_out(sighting.gain, other.gain)):
        return fit, sighting
    note_found_again(track, knows_up(fits))
    return found.at(least_turned(found.solid, track.solid.yaw)), other


def note_found_again(track: Track, is_up_plain: bool) -> None:
    """Its pose did not follow from the last one, so it may have tumbled."""
    x, y, z = track.solid.size
    model = track.solid.model
    looks_the_same = model.ends_alike and model.round_axes != 2 and min(abs(z - x), abs(z - y)) < _SAME_SIZE
    track.knows_up = is_up_plain and not looks_the_same


def slid_in_hand(explanation: Explanation, held: Hypothesis) -> tuple[Hypothesis, Sighting]:
    """Where the frame shows the held object, if that is plainly not where the fingers should have it."""
    before = explanation.sight(held)
    if before.visible < 3 * _FEWEST_TO_FIT:
        return held, before
    step = 2 * explanation.pitch_at(held.solid.position)
    slid, _ = refined(explanation, held, step, tilt=not held.solid.model.ends_alike)
    sighting = explanation.sight(slid)
    is_plain = (
        sighting.is_there
        and sighting.gain > np.abs(before.gain) * (1 - _AS_GOOD) + before.gain + _FEWEST_TO_FIT
    )
    return (slid, sighting) if is_plain else (held, before)
