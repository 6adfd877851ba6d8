"""Objects that are in no catalogue: simple shapes where those explain all that shows, and scans elsewhere."""

import math
from dataclasses import replace

import numpy as np

from caprig.monitors.perception.colors import color_name
from caprig.monitors.perception.fitting import scoring as s
from caprig.monitors.perception.fitting.explanation import Explanation
from caprig.monitors.perception.fitting.hypothesis import Hypothesis
from caprig.monitors.perception.fitting.proposals import Search, Segment
from caprig.monitors.perception.fitting.recognition import Detection, interpenetrate, is_clear
from caprig.monitors.perception.fitting.refinement import rested
from caprig.monitors.perception.learned.segmenter import learned_segments
from caprig.monitors.perception.regions import blobs, grown
from caprig.monitors.perception.scanning import core_points, scan
from caprig.monitors.perception.segments import FEWEST_PIXELS, plain_patches, tone_of
from caprig.robot.geometry.camera import Pixels
from caprig.robot.geometry.transforms import Mask, Vec3
from caprig.robot.objects.drawer import SMALLEST_CABINET
from caprig.robot.objects.parts import Part
from caprig.robot.objects.shapes import SHAPES

_LARGEST = (0.6, 0.6, 0.6)
_SMALLEST: dict[str, Vec3] = {
    "bowl": (0.05, 0.05, 0.016),
    "tray": (0.036, 0.036, 0.014),
    "drawer": SMALLEST_CABINET,
}
_ANY = [
    Part(model.kind, model.kind, shape, _SMALLEST.get(shape, (0.008, 0.008, 0.006)), _LARGEST, ())
    for shape, model in SHAPES.items()
]
"""Each simple shape at any size."""
_LEAST_AREA = 0.00022
_OF_THE_KNOWN = 0.012
_MOST_LEFT = 0.05
_MOST_PATCHES = 10
_PLAIN = 0.8


def describe_the_rest(explanation: Explanation) -> list[tuple[Detection, Mask]]:
    """Adds them to the explanation. Each comes with its pixels."""
    found: list[tuple[Detection, Mask]] = []
    for _ in range(2):
        # What lies in a container of its own colour shows only once the container is known.
        rest, before = np.zeros(explanation.frame.depth.shape, bool), len(found)
        for blob in blobs(explanation.unexplained()):
            if _stands_out(explanation, blob):
                shapes = _as_plain_shapes(explanation, explanation.mask(blob))
                found += [(one, explanation.mask_of(one.hypothesis)) for one in shapes]
                rest.put(blob, not shapes)
        if not any(one.solid.is_container for one, _ in found[before:]):
            break
    if rest.any():
        found += _segmented(explanation, rest)
    return _on_their_supports(explanation, found)


def _stands_out(explanation: Explanation, pixels: Pixels) -> bool:
    """Whether it is more than a stain, a ripple in depth, or the fringe of something known."""
    points = explanation.points_at(pixels[:: len(pixels) // 200 + 1])
    if len(points) < FEWEST_PIXELS or len(pixels) * explanation.pitch_at(points[0]) ** 2 < _LEAST_AREA:
        return False
    sigma = explanation.sigma_at(points[0])
    is_discolored = np.median(explanation.image.pixels[..., s.TONE_COST].take(pixels)) > 0.6
    if np.percentile(explanation.lift(pixels), 75) < (1.8 if is_discolored else 5):
        return False
    if not explanation.solids:
        return True
    apart = np.min([solid.distance(points) for solid in explanation.solids], axis=0)
    return bool(np.percentile(apart, 70) > _OF_THE_KNOWN / (1 + is_discolored) + sigma)


def _as_plain_shapes(explanation: Explanation, mask: Mask) -> list[Detection]:
    """One shape for each patch of colour, or none unless they leave nearly nothing unexplained."""
    frame, found = explanation.frame, list[Detection]()
    total, patches = np.count_nonzero(mask), plain_patches(frame, mask)
    if sum(map(len, patches[:_MOST_PATCHES])) < 0.6 * total:
        return []
    left = mask
    for patch in patches[:_MOST_PATCHES]:
        if np.count_nonzero(left) < max(_MOST_LEFT * total, FEWEST_PIXELS) and len(patch) < 3 * FEWEST_PIXELS:
            break
        if len(patch := patch[left.take(patch)]) < 2 * FEWEST_PIXELS:
            continue
        colors = frame.color.reshape(-1, 3)[patch]
        hypothesis = _best_shape(explanation, patch, tone_of(colors))
        if hypothesis and _is_an_object(explanation, hypothesis):
            explanation.add(hypothesis)
            found.append(Detection(hypothesis, color_name(colors)))
            left = mask & explanation.unexplained()
            if (
                np.count_nonzero(left.take(patch)) > _MOST_LEFT * len(patch)
                and not hypothesis.solid.is_container
            ):
                break
        elif len(patch) > 0.3 * total:
            break
    is_hollow = any(one.solid.is_container for one in found)
    if np.count_nonzero(left) > max((4 if is_hollow else 1) * _MOST_LEFT * total, FEWEST_PIXELS):
        for one in found:
            explanation.remove(one.hypothesis)
        return []
    return found


def _best_shape(explanation: Explanation, pixels: Pixels, tone: Vec3 | None) -> Hypothesis | None:
    segment = Segment(explanation, pixels, explanation.solids)
    width = float(np.ptp(segment.points[:, :2], axis=0).max())
    parts = [part for part in _ANY if part.smallest[0] < 1.1 * width and (tone or part.shape != "drawer")]
    searches = [Search(segment, part, tone) for part in parts]
    best = max((search.promise for search in searches), default=0.0)
    fits = [search.fits()[0] for search in searches if search.promise > max(0.65 * best, 0)]
    # Among few pixels a box, the commonest, is seldom told from the others by much.
    return max(fits, key=lambda fit: fit[1] * _PRIORS.get(fit[0].part.shape, 0.985), default=(None,))[0]


_PRIORS = {"box": 1.0, "drawer": 0.96}


def _is_an_object(explanation: Explanation, hypothesis: Hypothesis) -> bool:
    sighting, solid = explanation.sight(hypothesis), hypothesis.solid
    is_snug = sighting.doubt < 0.06 and sighting.depth_share > 0.8 and sighting.in_view > 0.25
    is_free = not any(interpenetrate(solid, other.solid) for other in explanation.hypotheses)
    return is_clear(sighting) and is_snug and is_free


def _segmented(explanation: Explanation, rest: Mask) -> list[tuple[Detection, Mask]]:
    frame, found = explanation.frame, list[tuple[Detection, Mask]]()
    # A container's floor, or a foot of the table's colour, is too low to be unexplained.
    within = grown(rest, frame.intrinsics.width // 25) & (rest | (explanation.image.owners == 0))
    masks = [
        mask for mask in learned_segments(frame, within) if np.count_nonzero(mask & rest) >= FEWEST_PIXELS
    ]
    # What the network passes over still stands in the arm's way.
    missed = rest & ~grown(np.any([np.zeros_like(rest), *masks], axis=0), 2 * explanation.smear)
    masks += [explanation.mask(blob) for blob in blobs(missed) if _is_bulky(explanation, blob)]
    cores = [(mask, core_points(explanation, mask)) for mask in masks]
    cores = [core for core in cores if len(core[1]) >= FEWEST_PIXELS]
    for mask, points in sorted(cores, key=lambda core: np.percentile(core[1][:, 2], 3)):
        if shapes := _as_plain_shapes(explanation, mask & explanation.unexplained()):
            found += [
                (one, mask if len(shapes) == 1 else explanation.mask_of(one.hypothesis)) for one in shapes
            ]
            continue
        pixels = np.flatnonzero(mask)
        colors = frame.color.reshape(-1, 3)[pixels]
        with explanation.only(mask):
            hypothesis = _best_shape(explanation, pixels, None)
            if not (hypothesis and _fills(explanation, hypothesis, mask)):
                hypothesis = None
        if hypothesis is None:
            segment = Segment(explanation, pixels, explanation.solids)
            lowest = float(np.percentile(points[:, 2], 3)) + _OF_THE_KNOWN
            floor = max(level for level in segment.levels(points.mean(axis=0)) if level <= max(lowest, 0))
            if (solid := scan(explanation, mask, points, floor)) is None:
                continue
            model = solid.model
            hypothesis = Hypothesis(
                Part(model.kind, model.kind, model.shape, model.size, model.size, (), (), model), solid, None
            )
        patches = plain_patches(frame, mask)
        if patches and len(patches[0]) > _PLAIN * len(pixels):
            hypothesis = replace(hypothesis, tone=tone_of(frame.color.reshape(-1, 3)[patches[0]]))
        explanation.add(hypothesis)
        found.append((Detection(hypothesis, color_name(colors), (), hypothesis.solid.model.is_exact), mask))
    return found


def _is_bulky(explanation: Explanation, pixels: Pixels) -> bool:
    points = explanation.points_at(pixels)
    is_large = (
        len(points) * explanation.pitch_at(points.mean(axis=0)) ** 2 > 3 * _LEAST_AREA
        if len(points)
        else False
    )
    return is_large and bool(np.median(points[:, 2]) > _OF_THE_KNOWN) and _stands_out(explanation, pixels)


def _fills(explanation: Explanation, hypothesis: Hypothesis, mask: Mask) -> bool:
    """Whether the shape has the mask's outline and its depths."""
    sighting, outline = explanation.sight(hypothesis), explanation.outline_of(hypothesis)
    covered = np.count_nonzero(mask & grown(outline, 1)) / np.count_nonzero(mask)
    spilt = 1 - np.count_nonzero(outline & grown(mask, explanation.smear)) / max(sighting.visible, 1)
    return bool(covered > 0.95 and spilt < 0.03 and sighting.depth_share > 0.88)


def _on_their_supports(
    explanation: Explanation, found: list[tuple[Detection, Mask]]
) -> list[tuple[Detection, Mask]]:
    settled = []
    for one, mask in sorted(found, key=lambda pair: pair[0].solid.top - 1.0 * pair[0].solid.is_container):
        hypothesis = one.hypothesis
        if (
            hypothesis.solid.model.is_exact
            and hypothesis.tone
            and not math.isclose(hypothesis.solid.bottom, 0, abs_tol=1e-6)
        ):
            explanation.remove(hypothesis)
            supports = explanation.solids
            explanation.add(hypothesis := rested(explanation, hypothesis, supports, resize=True)[0])
        settled.append((replace(one, hypothesis=hypothesis), mask))
    return settled
