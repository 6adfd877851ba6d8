"""Inferring an object that the camera barely sees, or not at all, from another that it holds up."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from caprig.monitors.perception.fitting.explanation import Explanation
from caprig.monitors.perception.fitting.hypothesis import Hypothesis
from caprig.monitors.perception.fitting.recognition import Detection, is_ruled_out
from caprig.monitors.perception.fitting.scoring import TONE_COST, could_show
from caprig.monitors.perception.regions import grown, shrunk, without_specks
from caprig.monitors.perception.resting import TOUCHING, bears, gap_under, is_flat
from caprig.monitors.perception.segments import DISCOLORED, plain_patches, tone_of
from caprig.monitors.tracking.track import Track, new_tracks
from caprig.robot.geometry.transforms import transform, vec3
from caprig.robot.objects.parts import Part, rgb_of
from caprig.robot.objects.primitives import Box
from caprig.robot.objects.solid import Solid

_LOWEST = 0.014
_SIZE_ERROR = 0.009


def hidden_supports(
    explanation: Explanation, added: list[Track], known: Sequence[Track], catalogue: Sequence[Part]
) -> list[Track]:
    """What must be under those of the new tracks that float."""
    supports: list[Track] = []
    for load in added:
        everything = [*known, *added, *supports]
        others = explanation.solids
        others = [other for other in others if np.abs(other.position - load.solid.position).max() > 1e-6]
        height = gap_under(load.solid, others)
        if height < _LOWEST or load.part.fixed_up or not (is_flat(load.solid) and load.solid.model.is_exact):
            continue
        taken = Counter(track.part for track in everything)
        parts = [part for part in catalogue if taken[part] < part.count[1]]
        if inferred := _support_of(explanation, load.solid, height, parts):
            (support,) = new_tracks([inferred], [track.name for track in everything])
            support.status, support.in_view_when_measured = "unseen", 0.0
            supports.append(support)
    return supports


def lacks_a_thin_part(catalogue: Sequence[Part], tracks: Sequence[Track]) -> bool:
    """One that the scene declares and no look has found may lie in any stack."""
    found = Counter(track.part for track in tracks)
    return any(found[part] < part.count[0] and min(part.smallest) < _LOWEST for part in catalogue)


def may_have_an_underlay(explanation: Explanation, load: Hypothesis, is_one_missing: bool) -> bool:
    """If one is missing, if it floats, or if an unknown colour shows where its foot meets another.

    That colour may have been taken for a lid or for print on either, if it is in no catalogue.
    """
    solid, frame = load.solid, explanation.frame
    others = [one for one in explanation.hypotheses if not one.solid.opens_upwards]
    bases = [one for one in others if bears(one.solid, solid)]
    if solid.bottom <= TOUCHING or not bases or is_one_missing:
        return solid.bottom > TOUCHING
    base = max(bases, key=lambda one: min(one.solid.size))
    rest = (one for one in others if one.solid is not solid and one is not base)
    if any(_may_be_between(explanation, one, load, base) for one in rest):
        return True
    # One of the table's colour shows only where it covers the support.
    covers = explanation.mask_of(base)
    if base.surface.tone_slack:
        covers &= explanation.image.pixels[..., TONE_COST] > DISCOLORED
    covers &= shrunk(explanation.mask_of(base) | explanation.outline_of(load), 1)
    patches = [] if base.surface.tone_slack else plain_patches(frame, explanation.mask_of(base))
    if patches and len(patches[0]) > np.count_nonzero(explanation.mask_of(base)) / 2:
        return True
    with explanation.without(base):
        odd = explanation.unexplained() & (explanation.image.pixels[..., TONE_COST] > DISCOLORED)
    odd = (odd | covers) & grown(explanation.outline_of(load), explanation.smear + 1)
    pixels = np.flatnonzero(odd & (frame.depth > 0))
    points, colors = frame.points_at(pixels), frame.color.reshape(-1, 3)[pixels]
    is_foreign = (np.abs(points[:, 2] - solid.bottom) < _LOWEST) & (solid.distance(points) < 2 * _LOWEST)
    for one in explanation.hypotheses if is_foreign.any() else ():
        if one.solid.distance(points).min() < _LOWEST:
            is_foreign &= ~could_show(colors, _in_its_main_color(explanation, one).surface)
    # Where two colours meet, a line of pixels blends them.
    return bool(without_specks(explanation.mask(pixels[is_foreign])).any())


def _in_its_main_color(explanation: Explanation, one: Hypothesis) -> Hypothesis:
    """For one that was fitted as of any colour."""
    frame = explanation.frame
    patches = [] if one.surface.tone_slack else plain_patches(frame, explanation.mask_of(one))
    return replace(one, tone=tone_of(frame.color.reshape(-1, 3)[patches[0]])) if patches else one


def _may_be_between(explanation: Explanation, one: Hypothesis, load: Hypothesis, base: Hypothesis) -> bool:
    """A few corners fix no pose: it was fitted in the space that they fill, or it is thin and beside them."""
    centre = one.solid.position[None]
    if any(it.solid.model.ends_alike and it.solid.distance(centre)[0] <= 0 for it in (load, base)):
        return True
    is_a_mat = bears(one.solid, base.solid) and explanation.covered_share(one) < 0.5
    if min(one.solid.size) >= _LOWEST or is_a_mat:
        return False
    beside = grown(explanation.outline_of(load), explanation.smear + 1)
    return bool((explanation.mask_of(one) & beside).any())


def _support_of(
    explanation: Explanation, load: Solid, height: float, parts: Sequence[Part]
) -> Detection | None:
    """A sliver of it, or the catalogue, may name it. None if the camera sees that nothing is there."""
    across, T_base_support = (
        min(height, *load.size[:2]),
        transform((*load.position[:2], load.bottom - height / 2)),
    )
    options = []
    for part in parts:
        if part.smallest[2] - _SIZE_ERROR < height < part.largest[2] + _SIZE_ERROR:
            size = vec3(np.clip((across, across, height), part.smallest, part.largest))
            for color in part.colors:
                guess = Hypothesis(
                    part, Solid(part.sized(size), T_base_support), vec3(np.multiply(rgb_of(color), 230))
                )
                options.append((explanation.sight(guess), Detection(guess, color)))
    options = sorted(
        (option for option in options if not option[0].is_gone), key=lambda option: -option[0].gain
    )
    if options and all(is_ruled_out(sighting.gain, options[0][0].gain) for sighting, _ in options[1:]):
        return options[0][1]
    size = across, across, height
    guess = Hypothesis(
        Part("object", "object", Box.shape, (0.008,) * 3, (0.3,) * 3, ()),
        Solid(Box(size), T_base_support),
        None,
    )
    return None if explanation.sight(guess).is_gone else Detection(guess, "gray")
