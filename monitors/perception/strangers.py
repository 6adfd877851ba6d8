"""Objects that are in no catalogue: simple shapes where those explain all that shows, and scans elsewhere."""

import math
from dataclasses import replace

import numpy as np

from caprig.monitors.perception.colors import color_name
from caprig.monitors.perception.fitting import scoring as s
from caprig.monitors.perception.fitting.explanation import Explanation
from caprig.monitors.perception.fitting.hypothesis import Hypothesis
from caprig.monitors.perception.fitting.proposals import Segment
from caprig.monitors.perception.fitting.recognition import Detection
from caprig.monitors.perception.learned.segmenter import learned_segments
from caprig.monitors.perception.plain import plain_shapes
from caprig.monitors.perception.primitives import best_primitive
from caprig.monitors.perception.regions import blobs, grown, shrunk
from caprig.monitors.perception.scanning import core_points, scan, vessel_in
from caprig.monitors.perception.segments import DISCOLORED, FEWEST_PIXELS, plain_patches, tone_of
from caprig.robot.geometry.camera import Pixels
from caprig.robot.geometry.transforms import Array, Mask
from caprig.robot.objects.parts import Part
from caprig.robot.objects.solid import Solid

Found = list[tuple[Detection, Mask]]

_LEAST_AREA = 0.00022
"""In square metres: a cube of about 12 mm."""
_FRINGE, _FRINGE_OF_A_SCAN = 0.012, 0.022
"""What is this near a known model is taken for the model's own error."""
_LIFT, _LIFT_IF_DISCOLORED = 5.0, 1.8
"""In deviations of depth."""
_FEWEST_IF_FLAT, _VIVID = 80, 0.97
_PLAIN = 0.9
"""The share of an object that one patch must cover for it to have a tone."""
_TRUE_TO_SHAPE, _TRUE_IF_PLAIN = 0.85, 0.93
"""The share of a shape's pixels that must have its depth."""
_LEAST_GAIN = 0.7
"""For each pixel, of a shape that is worth a finer fit."""
_ALIKE_IN_SIZE = 0.6
_LOW, _ON_THE_EDGE = 0.045, 0.75
_MOST_POINTS = 200


def describe_the_rest(explanation: Explanation) -> Found:
    """Adds them to the explanation. Each comes with its pixels."""
    found = _everything_in(explanation)
    # The table's depth spreads beyond its edge, over whatever colour lies behind.
    edge = grown(shrunk(explanation.image.owners < 0, 2 * explanation.smear), 5 * explanation.smear)
    edge[: 4 * explanation.smear] = True
    return [
        (one, mask)
        for one, mask in found
        if not (
            one.solid.top < _LOW and np.count_nonzero(mask & edge) > _ON_THE_EDGE * np.count_nonzero(mask)
        )
    ]


def _everything_in(explanation: Explanation) -> Found:
    unexplained = explanation.unexplained()
    if any(one.part.is_furniture for one in explanation.hypotheses):
        for scrap in filter(explanation.is_of_furniture, blobs(unexplained)):
            unexplained.put(scrap, False)
    heaps = _heaps(explanation, unexplained)
    shapes = [one for blob in blobs(unexplained) for one in _cards(explanation, blob)]
    if not heaps:
        return [(one, explanation.mask_of(one.hypothesis)) for one in shapes]
    for heap in heaps:
        shapes += plain_shapes(explanation, explanation.mask(heap))
    left = explanation.mask(np.concatenate(heaps)) & explanation.unexplained()
    rest = _heaps(explanation, left) if shapes else heaps
    others = _segmented(explanation, rest) if rest else []
    for shape in list(shapes):
        # A mug's body may pass for a plain bowl, with its inside and its handle left over.
        twin = next((one for one in others if _coincide(one[0].solid, shape.solid)), None)
        if twin:
            whole = twin[1] | explanation.mask_of(shape.hypothesis)
            shapes.remove(shape)
            others = [one for one in others if one is not twin]
            explanation.remove(shape.hypothesis)
            explanation.remove(twin[0].hypothesis)
            others += _described_in_order(explanation, [whole])
    taken = np.any([np.zeros_like(left), *(mask for _, mask in others)], axis=0)
    return [*((one, explanation.mask_of(one.hypothesis) & ~taken) for one in shapes), *others]


def _coincide(first: Solid, second: Solid) -> bool:
    is_as_large = min(first.radius, second.radius) > _ALIKE_IN_SIZE * max(first.radius, second.radius)
    return bool(is_as_large and math.dist(first.position, second.position) < min(second.size) / 3)


def _cards(explanation: Explanation, pixels: Pixels) -> list[Detection]:
    """What is lower than the noise is told from a stain or a glint by its vivid colour and plain outline."""
    if (
        len(pixels) < _FEWEST_IF_FLAT
        or _is_raised(explanation, pixels)
        or not _stands_out(explanation, pixels)
    ):
        return []
    is_vivid = np.median(explanation.image.pixels[..., s.TONE_COST].take(pixels)) > _VIVID
    if not is_vivid or color_name(explanation.frame.color.reshape(-1, 3)[pixels]) in (
        "gray",
        "white",
        "black",
    ):
        return []
    return plain_shapes(explanation, explanation.mask(pixels))


def _heaps(explanation: Explanation, mask: Mask) -> list[Pixels]:
    """What has the table's colour shows only in pieces, so pieces that are close together are one heap."""
    pieces = [blob for blob in blobs(mask) if len(blob) >= FEWEST_PIXELS and _is_raised(explanation, blob)]
    if not pieces:
        return []
    mask = explanation.mask(np.concatenate(pieces))
    is_faint = mask & ~grown(explanation.image.pixels[..., s.TONE_COST] > DISCOLORED, explanation.smear + 1)
    heaps = (blob[mask.take(blob)] for blob in blobs(mask | grown(is_faint, 10 * explanation.smear)))
    return [heap for heap in heaps if _stands_out(explanation, heap)]


def _is_discolored(explanation: Explanation, pixels: Pixels) -> bool:
    return bool(np.median(explanation.image.pixels[..., s.TONE_COST].take(pixels)) > DISCOLORED)


def _is_raised(explanation: Explanation, pixels: Pixels) -> bool:
    """Whether it is more than a stain or a ripple in depth."""
    lift, least = (
        explanation.lift(pixels),
        _LIFT_IF_DISCOLORED if _is_discolored(explanation, pixels) else _LIFT,
    )
    return bool(len(lift) and (lift > least).mean() > 0.25)


def _stands_out(explanation: Explanation, pixels: Pixels) -> bool:
    """Whether it is more than a speck, or the fringe of something known."""
    points = explanation.points_at(pixels[:: len(pixels) // _MOST_POINTS + 1])
    if len(points) < FEWEST_PIXELS or len(pixels) * explanation.pitch_at(points[0]) ** 2 < _LEAST_AREA:
        return False
    is_discolored = _is_discolored(explanation, pixels)
    is_apart, sigma = np.ones(len(points), bool), explanation.sigma_at(points[0])
    for solid in explanation.solids:
        fringe = _FRINGE / (1 + is_discolored) if solid.model.is_exact else _FRINGE_OF_A_SCAN
        if np.hypot(*(points - solid.position)[:, :2].T).min() < solid.radius + 2 * fringe:
            is_apart &= solid.distance(points) > fringe + sigma
    return bool(is_apart.mean() > 0.3)


def _segmented(explanation: Explanation, heaps: list[Pixels]) -> Found:
    frame, rest = explanation.frame, explanation.mask(np.concatenate(heaps))
    # A container's floor, or a foot of the table's colour, is too low to be unexplained.
    within = grown(rest, frame.intrinsics.width // 12) & (rest | (explanation.image.owners == 0))
    segments = learned_segments(frame, within)
    masks = [mask for mask in segments if _is_an_object(explanation, mask, rest, segments)]
    # What the network passes over still stands in the arm's way.
    missed = rest & ~grown(np.any([np.zeros_like(rest), *masks], axis=0), 2 * explanation.smear)
    masks += [explanation.mask(blob) for blob in blobs(missed) if _is_bulky(explanation, blob, masks)]
    return _described_in_order(explanation, masks)


def _described_in_order(explanation: Explanation, masks: list[Mask]) -> Found:
    cores = [(mask, core_points(explanation, mask)) for mask in masks]
    cores = [core for core in cores if len(core[1]) >= FEWEST_PIXELS]
    found: Found = []
    # A support comes before what stands on it.
    for mask, points in sorted(cores, key=lambda core: np.percentile(core[1][:, 2], 3)):
        if detection := _described(explanation, mask, points):
            explanation.add(detection.hypothesis)
            found.append((detection, mask))
    return found


def _is_an_object(explanation: Explanation, mask: Mask, rest: Mask, segments: list[Mask]) -> bool:
    pixels = np.flatnonzero(mask & rest)
    if not _stands_out(explanation, pixels):
        return False
    # Depth curls at the table's edge, and spreads over the table beside an object.
    is_low = np.percentile(explanation.points_at(pixels)[:, 2], 80) < _FRINGE + explanation.noise_at_1m
    if is_low and grown(explanation.image.owners < 0, 2 * explanation.smear).take(pixels).mean() > 0.5:
        return False
    if _is_discolored(explanation, pixels):
        return True
    others = np.any([explanation.image.owners != 0, *(one for one in segments if one is not mask)], axis=0)
    return bool(grown(others, 3 * explanation.smear).take(pixels).mean() < 0.7)


def _is_bulky(explanation: Explanation, pixels: Pixels, objects: list[Mask]) -> bool:
    """Whether it is too thick and too high to be the fringe of one of the `objects`."""
    mask = explanation.mask(pixels) if len(pixels) >= 3 * FEWEST_PIXELS else None
    if mask is None or not (_is_raised(explanation, pixels) and _stands_out(explanation, pixels)):
        return False
    points, around = explanation.points_at(pixels), grown(mask, 2 * explanation.smear + 1)
    core = shrunk(mask, 2 * explanation.smear) if any((around & other).any() for other in objects) else mask
    area = np.count_nonzero(core) * explanation.pitch_at(points[0]) ** 2
    return bool(area > 2 * _LEAST_AREA and np.median(points[:, 2]) > _FRINGE)


def _described(explanation: Explanation, mask: Mask, points: Array) -> Detection | None:
    frame, pixels = explanation.frame, np.flatnonzero(mask)
    segment = Segment(explanation, pixels[:: len(pixels) // 2000 + 1], explanation.solids)
    lowest = float(np.percentile(points[:, 2], 3)) + _FRINGE
    floor = max(level for level in segment.levels(points.mean(axis=0)) if level <= max(lowest, 0))
    colors, core = frame.color.reshape(-1, 3), shrunk(mask, 1)
    patches = plain_patches(frame, core)
    tone = (
        tone_of(colors[patches[0]]) if patches and len(patches[0]) > _PLAIN * np.count_nonzero(core) else None
    )
    vessel = vessel_in(explanation, mask, points, floor)
    hypothesis = None if vessel and not tone else _as_a_primitive(segment, mask, floor, bool(tone))
    if hypothesis is None or (vessel and hypothesis.solid.shape != "bowl"):
        solid = scan(explanation, mask, points, floor, vessel)
        if solid is None:
            return None
        model = solid.model
        part = Part(model.kind, model.kind, model.shape, model.size, model.size, (), (), model)
        hypothesis = Hypothesis(part, solid, None)
    hypothesis = replace(hypothesis, tone=tone)
    return Detection(hypothesis, color_name(colors[pixels]), (), hypothesis.solid.model.is_exact)


def _as_a_primitive(segment: Segment, mask: Mask, floor: float, is_plain: bool) -> Hypothesis | None:
    """Whatever is printed on it."""
    explanation, least_gain = segment.explanation, _LEAST_GAIN * np.count_nonzero(mask)
    with explanation.only(mask):
        hypothesis = best_primitive(segment, None, finished=2, least_gain=least_gain, floor=floor)
        # A plain one has been tried with its colour, which tells more.
        least = _TRUE_IF_PLAIN if is_plain else _TRUE_TO_SHAPE
        is_true = hypothesis and explanation.sight(hypothesis).depth_share > least
        return hypothesis if hypothesis and is_true and _fills(explanation, hypothesis, mask) else None


def _fills(explanation: Explanation, hypothesis: Hypothesis, mask: Mask) -> bool:
    """Whether the shape has the mask's outline."""
    sighting, outline = explanation.sight(hypothesis), explanation.outline_of(hypothesis)
    covered = np.count_nonzero(mask & grown(outline, explanation.smear // 2)) / np.count_nonzero(mask)
    spilt = 1 - np.count_nonzero(outline & grown(mask, explanation.smear)) / max(sighting.visible, 1)
    return bool(covered > 0.96 and spilt < 0.03)
