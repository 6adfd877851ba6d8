"""Which simple shapes are whole objects, and not the bands, cap, body or limbs of something else."""

import math
from itertools import combinations

import numpy as np

from caprig.monitors.perception.colors import color_name
from caprig.monitors.perception.fitting import scoring as s
from caprig.monitors.perception.fitting.explanation import Explanation
from caprig.monitors.perception.fitting.recognition import Detection
from caprig.monitors.perception.regions import blobs, grown, shrunk
from caprig.monitors.perception.resting import gap_under
from caprig.monitors.perception.segments import DISCOLORED, FEWEST_PIXELS
from caprig.robot.geometry.camera import Pixels
from caprig.robot.geometry.transforms import Mask
from caprig.robot.objects.solid import Solid

_MOST_LEFT = 0.04
"""As a share of a shape's pixels. More than this on it or beside it is print, a handle or a cap."""
_TOUCHING, _FLUSH = 0.01, 0.005
_COMPACT = 1.8
"""The most that a block's length is of its thickness. A longer piece may be a limb."""
_SMALLEST_BLOCK = 0.022
_TRUE_TO_SHAPE = 0.8
"""The share of its pixels that must have its depth."""
_MOST_POINTS = 300


def whole_objects(explanation: Explanation, found: list[Detection], left: Mask) -> list[Detection]:
    """Takes the others out of the explanation. `left` is what none of them explains."""
    masks = {one: explanation.mask_of(one.hypothesis) for one in found}
    doubtful = {one for pair in combinations(found, 2) if _are_one_body(explanation, *pair) for one in pair}
    doubtful |= {one for one in found if _is_a_part(explanation, one, masks[one])}
    while True:
        for one in (one for one in found if one in doubtful):
            explanation.remove(one.hypothesis)
            left = left | masks.pop(one)
        pieces = blobs(left)
        doubtful = {one for one, own in masks.items() if _runs_on(explanation, one, own, pieces)}
        if not doubtful:
            return list(masks)


def _is_a_cube(solid: Solid) -> bool:
    return not solid.model.round_axes and solid.model.ends_alike and np.ptp(solid.size) < _FLUSH


def _is_a_part(explanation: Explanation, one: Detection, own: Mask) -> bool:
    """It has print on it, has only the shape's outline, or is in the air and is no block."""
    solid, inner = one.solid, shrunk(own, 2)
    off_color = np.count_nonzero(explanation.image.pixels[..., s.TONE_COST][inner] > DISCOLORED)
    if off_color > max(_MOST_LEFT * np.count_nonzero(own), FEWEST_PIXELS) and not solid.is_container:
        return True
    sighting = explanation.sight(one.hypothesis)
    if sighting.in_view > 0.8 and sighting.depth_share < _TRUE_TO_SHAPE:
        return True
    gap = gap_under(solid, [other for other in explanation.solids if other is not solid])
    return gap > _TOUCHING and (solid.is_container or min(solid.size) < _SMALLEST_BLOCK)


def _runs_on(explanation: Explanation, one: Detection, own: Mask, pieces: list[Pixels]) -> bool:
    """Whether an unexplained piece is attached to it, and is not merely in it."""
    solid, beside = one.solid, grown(own, explanation.smear + 1)
    is_a_block = _is_a_cube(solid) and solid.size[0] > _SMALLEST_BLOCK
    fewest, sigma = (
        max(2 * FEWEST_PIXELS, _MOST_LEFT * np.count_nonzero(own)),
        explanation.sigma_at(solid.position),
    )
    for piece in (piece for piece in pieces if len(piece) >= fewest and beside.take(piece).any()):
        if is_a_block and color_name(explanation.frame.color.reshape(-1, 3)[piece]) != one.color:
            continue
        points = explanation.points_at(piece[:: len(piece) // _MOST_POINTS + 1])
        if not len(points):
            continue
        distances = solid.distance(points)
        if solid.opens_upwards and (solid.depth_inside(points) > 0).mean() > 0.75:
            if np.percentile(distances, 60) < _FLUSH + sigma:
                return True
        elif distances.min() < _TOUCHING + sigma and np.percentile(points[:, 2], 75) > 2 * sigma:
            return True
    return False


def _are_one_body(explanation: Explanation, first: Detection, second: Detection) -> bool:
    a, b = sorted((first.solid, second.solid), key=lambda solid: (not solid.is_container, solid.position[2]))
    if b.is_container or math.dist(a.position, b.position) > max(a.size) + max(b.size):
        return False
    if a.distance(b.surface[0]).min() > _FLUSH + explanation.sigma_at(a.position):
        return False
    is_alike, is_thin = first.color == second.color, min(b.size) < _SMALLEST_BLOCK and not _is_a_cube(b)
    if a.is_container:
        # A wall that curves, or a rim that catches the light.
        return is_thin and (is_alike or (b.bottom > a.floor + 2 * _TOUCHING and b.top < a.top + _TOUCHING))
    if is_alike and any(max(solid.size) > _COMPACT * min(solid.size) for solid in (a, b)):
        return True
    if b.bottom < a.top - 2 * _TOUCHING or (_is_a_cube(a) and _is_a_cube(b)):
        return False
    is_flush = abs(max(a.size[:2]) - max(b.size[:2])) < _FLUSH and a.shape == b.shape
    return (is_flush and (a.is_round or not _is_a_cube(b))) or is_thin or a.rolls or b.rolls
