"""Finding a catalogue's parts among unexplained pixels: whatever explains most is taken first."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from caprig.monitors.perception.colors import color_mismatch
from caprig.monitors.perception.fitting import scoring as s
from caprig.monitors.perception.fitting.explanation import Explanation
from caprig.monitors.perception.fitting.hypothesis import Hypothesis, Sighting, solid_of
from caprig.monitors.perception.fitting.joints import search_for
from caprig.monitors.perception.fitting.proposals import OTHER_WAY_UP, Segment
from caprig.monitors.perception.fitting.refinement import TELLING, refined, rested, stood_if_as_good
from caprig.monitors.perception.fitting.surfaces import COARSE, surface_of
from caprig.monitors.perception.regions import blobs, grown
from caprig.monitors.perception.resting import flattened, gap_under, is_flat
from caprig.monitors.perception.segments import (
    DISCOLORED,
    FEWEST_PIXELS,
    apart_on_the_table,
    plain_patches,
    tone_of,
)
from caprig.robot.geometry.camera import Pixels
from caprig.robot.geometry.transforms import Mask, Vec3, transform, vec3
from caprig.robot.objects.assembly import Assembly
from caprig.robot.objects.parts import Part, rgb_of
from caprig.robot.objects.solid import Solid

_MOST_ROUNDS = 30
_BOARD = 8
"""A board is this many times as long as it is thick."""
_MOST_MISMATCH, _TELLING_MISMATCH = 30.0, 4.0
_WORTH_FINISHING = 0.7
"""As a share of the most promising search's gain."""
_ACCOUNTED_FOR, _SMALL_GAIN = 0.45, 0.25
_MARGIN = 0.025
"""A rival that gains less by this share, and by `TELLING`, is ruled out."""
_NEAR, _PIXELS_APART = 0.02, 3.0
_SUNK, _MOST_SUNK = 0.006, 0.12
_LEAST_OF_ITS_PRINT = 0.45
_MOSTLY, _MOSTLY_RAISED, _MISFIT = 0.8, 0.95, 0.08
_OTHER_SIZE, _RESIZED, _FEWEST_TO_MEASURE = 0.008, 1.45, 120


@dataclass(frozen=True, eq=False)
class Detection:
    hypothesis: Hypothesis
    color: str
    rivals: tuple[Part, ...] = ()
    """Other parts that explain it about as well."""
    knows_up: bool = True

    @property
    def solid(self) -> Solid:
        return self.hypothesis.solid

    @property
    def part(self) -> Part:
        return self.hypothesis.part


@dataclass(eq=False)
class _Candidate:
    detection: Detection
    gain: float
    mismatch: float
    """Between its colour and the part's."""
    peers: list["_Candidate"] = field(default_factory=list)

    @property
    def score(self) -> float:
        return (
            self.gain * (1 - _MARGIN * self.mismatch / _TELLING_MISMATCH)
            - TELLING * self.mismatch / _TELLING_MISMATCH
        )


def recognise(explanation: Explanation, parts: Sequence[Part], taken: Mapping[Part, int]) -> list[Detection]:
    """Adds them to the explanation. `taken` counts those of each part that are known to be elsewhere."""
    # Furniture comes first, since all else is then looked for on it and not in the air.
    fixed = [
        part
        for part in parts
        if part.is_furniture or (part.fixed_up and min(part.largest) < max(part.largest) / _BOARD)
    ]
    found = _found(explanation, fixed, taken, False)
    taken_now = Counter(taken) + Counter(one.detection.part for one in found)
    return _settled(explanation, found + _found(explanation, parts, taken_now, True), taken)


def _found(
    explanation: Explanation, parts: Sequence[Part], taken: Mapping[Part, int], may_be_more: bool
) -> list[_Candidate]:
    found: list[_Candidate] = []
    tried: set[tuple[int, int, bool]] = set()
    counts, spare = Counter(taken), list[_Candidate]()
    for _ in range(_MOST_ROUNDS if parts else 0):
        unexplained, before, searched = explanation.unexplained(), len(found), len(tried)
        supports = explanation.solids
        # Furniture costs most to search for, and none comes or goes.
        wanted = [part for part in parts if not part.is_furniture or counts[part] < part.count[1]]
        candidates = [
            one for own in _candidates(explanation, unexplained, wanted, supports, tried) for one in own
        ]
        for candidate in sorted(candidates, key=lambda one: -one.score):
            if counts[candidate.detection.part] >= candidate.detection.part.count[1]:
                spare.append(candidate)
            elif _accept(explanation, candidate, _is_plausible):
                found.append(candidate)
                counts[candidate.detection.part] += 1
        if len(found) == before and len(tried) == searched:
            # A real table may hold more than its scene declares, but that takes better evidence.
            found += [
                one
                for one in sorted(spare, key=lambda one: -one.score)
                if may_be_more and _accept(explanation, one, _is_beyond_doubt)
            ]
            spare = []
            if len(found) == before:
                break
    return found


def add_fixture(explanation: Explanation, solid: Solid) -> None:
    """Something that is known to stand there, in whatever colour it shows."""
    fixture = Hypothesis(Part("fixture", "fixture", solid.shape, solid.size, solid.size, ()), solid, None)
    explanation.add(fixture)
    own = explanation.mask_of(fixture) & ~explanation.unexplained()
    patches = plain_patches(explanation.frame, own)
    if patches and len(patches[0]) > np.count_nonzero(own) / 2:
        explanation.remove(fixture)
        explanation.add(replace(fixture, tone=tone_of(explanation.frame.color.reshape(-1, 3)[patches[0]])))


def is_clear(sighting: Sighting) -> bool:
    return (
        _is_plausible(sighting)
        and sighting.doubt < 0.1
        and min(sighting.tone_share, sighting.depth_share) > 0.7
    )


def _is_beyond_doubt(sighting: Sighting) -> bool:
    return is_clear(sighting) and sighting.in_view > 0.5 and sighting.gain > 0.6 * sighting.visible


def _is_plausible(sighting: Sighting) -> bool:
    is_enough = sighting.gain > max(2 * TELLING, 0.25 * sighting.visible)
    return sighting.is_there and is_enough and sighting.tone_share > 0.45 and sighting.depth_share > 0.45


def _accept(explanation: Explanation, candidate: _Candidate, test: Callable[[Sighting], bool]) -> bool:
    hypothesis = candidate.detection.hypothesis
    sighting = explanation.sight(hypothesis)
    if sighting.merit < 0.75 * candidate.gain or not test(sighting):
        return False
    if any(interpenetrate(hypothesis.solid, other.solid) for other in explanation.hypotheses):
        return False
    explanation.add(hypothesis)
    return True


def interpenetrate(first: Solid, second: Solid) -> bool:
    if math.dist(first.position, second.position) > (math.hypot(*first.size) + math.hypot(*second.size)) / 2:
        return False
    pairs = (first, second), (second, first)
    if any(max(one.distance(a.position[None])[0] for one in (a, b)) < -_SUNK for a, b in pairs):
        return True
    depths = (-b.distance(a.surface[0][::5]) for a, b in pairs)
    # A board that runs through something has few of its points in it, but those are deep.
    return any((own > _SUNK).mean() > _MOST_SUNK or own.max() > 3 * _SUNK for own in depths)


def _candidates(
    explanation: Explanation,
    unexplained: Mask,
    parts: Sequence[Part],
    supports: Sequence[Solid],
    tried: set[tuple[int, int, bool]],
) -> Iterator[list[_Candidate]]:
    """For each segment that has not been `tried`. A printed part may cover many patches, so it gets blobs."""
    printed = [part for part in parts if part.model and part.model.mesh.texture is not None]
    plain = [part for part in parts if part not in printed]
    segments = []
    for blob in blobs(unexplained) if printed else ():
        pieces, before = apart_on_the_table(explanation.frame, blob), {key[0] for key in tried}
        if len(pieces) == 1 and int(blob.sum()) in before:
            # As a whole it was nothing, so it may be two that stand close together.
            pitch = explanation.pitch_at(Segment(explanation, blob, ()).points[0])
            raised = _raised(explanation, blob)
            pieces = apart_on_the_table(explanation.frame, raised, _PIXELS_APART * pitch)
        is_split = any(int(piece.sum()) not in before for piece in pieces)
        segments += [(pixels, True) for pixels in (pieces if is_split else [blob])]
    segments += [
        (pixels, False) for pixels in (plain_patches(explanation.frame, unexplained) if plain else ())
    ]
    untried = {}
    for pixels, is_blob in segments:
        if len(pixels) >= FEWEST_PIXELS * (3 if is_blob else 1) and _may_be_an_object(explanation, pixels):
            segment = Segment(explanation, pixels, supports)
            # With a new neighbour, it is worth another try.
            neighbours = sum(math.dist(o.position, segment.points[0]) < max(o.size) + _NEAR for o in supports)
            if (key := (int(pixels.sum()), neighbours, is_blob)) not in tried:
                untried[key] = segment, is_blob
    # What is higher may hide what is next to it, which therefore waits for a later round.
    waiting = np.zeros(unexplained.shape, bool)
    for key, (segment, is_blob) in sorted(untried.items(), key=lambda item: -item[1][0].top):
        if not is_blob and waiting.take(segment.pixels).any():
            waiting |= grown(explanation.mask(segment.pixels), 2)
            continue
        tried.add(key)
        options = _printed_options(segment, printed) if is_blob else _plain_options(segment, plain)
        yield (candidates := _fitted(segment, options))
        if candidates and not is_blob and len(untried) > 1:
            waiting |= grown(explanation.mask(segment.pixels), 2)


def _raised(explanation: Explanation, blob: Pixels) -> Pixels:
    """Without a seam or a stain of the table that runs into it, unless most of it is that flat."""
    raised = blob[explanation.frame.depth.take(blob) > 0][explanation.lift(blob) > s.OFF]
    return raised if len(blob) / 2 < len(raised) < _MOSTLY_RAISED * len(blob) else blob


def _may_be_an_object(explanation: Explanation, pixels: Pixels) -> bool:
    """A speck in the table's grain is flat, and too small to be told from a flat object."""
    if explanation.is_of_furniture(pixels):
        return False
    nearer = explanation.lift(pixels)
    return len(pixels) > 4 * FEWEST_PIXELS or not len(nearer) or float(np.median(nearer)) > 1.5


_Option = tuple[Part, str, Vec3, float]
"""A part, its colour's name, its tone, and how much that differs from the name's."""


def _plain_options(segment: Segment, parts: Sequence[Part]) -> list[_Option]:
    colors = segment.explanation.frame.color.reshape(-1, 3)[segment.pixels]
    tone = tone_of(colors)
    mismatches = {
        name: color_mismatch(tone, colors, name) for name in {c for part in parts for c in part.colors}
    }
    options = []
    for part in parts:
        name = min(part.colors, key=mismatches.__getitem__)
        if mismatches[name] < min(_MOST_MISMATCH, min(mismatches.values()) + 3 * _TELLING_MISMATCH):
            # It may be in shade now, and lit later.
            lit = max(0.8 * 255 * math.hypot(*rgb_of(name)) / max(math.hypot(*tone), 1), 1.0)
            options.append((part, name, vec3(np.array(tone) * min(lit, 1.8)), mismatches[name]))
    return options


def _printed_options(segment: Segment, parts: Sequence[Part]) -> list[_Option]:
    frame, pixels = segment.explanation.frame, segment.pixels
    pixels = pixels[:: len(pixels) // 120 + 1]
    colors = frame.color.reshape(-1, 3)[pixels]
    area = len(segment.pixels) * segment.explanation.pitch_at(segment.points.mean(axis=0)) ** 2
    options = []
    for part in parts:
        assert part.model
        own = s.could_show(colors, surface_of(part.model, None, COARSE)).mean() * area
        _, middle, longest = sorted(part.largest)
        if own > _LEAST_OF_ITS_PRINT * min(area, middle * longest / 3) and area > middle * middle / 25:
            options.append((part, part.colors[0], vec3(np.array(rgb_of(part.colors[0])) * 255), 0.0))
    return options


def _fitted(segment: Segment, options: list[_Option], in_the_air: bool = False) -> list[_Candidate]:
    """Parts of one shape and size share a search."""
    shapes = {
        (part.shape, part.model, part.smallest, part.largest): (part, tone) for part, _, tone, _ in options
    }
    searches = {
        key: search_for(segment, part, tone, in_the_air or not part.model)
        for key, (part, tone) in shapes.items()
    }
    # A mesh has many poses, so it is looked for in the air only where nothing else accounts for the segment.
    if not in_the_air and all(search.promise < _ACCOUNTED_FOR * segment.cost for search in searches.values()):
        in_the_air = True
        searches |= {
            key: search_for(segment, part, tone) for key, (part, tone) in shapes.items() if part.model
        }
    # A large part may have climbed over to a neighbour, and gained more than this segment can give.
    most = max((search.promise for search in searches.values()), default=0)
    least = _WORTH_FINISHING * float(np.clip(most, 0.0, segment.cost))
    # The coarse search keeps the size that smeared depth suggests, at which a small part may gain nothing.
    is_small = len(segment.pixels) > 4 * FEWEST_PIXELS and most < _SMALL_GAIN * segment.cost
    floors = {
        key: -_SMALL_GAIN * segment.cost if is_small and key[2] != key[3] else least for key in searches
    }
    fits = {key: search.fits() for key, search in searches.items() if search.promise > floors[key]}
    candidates: list[_Candidate] = []
    for part, color, tone, mismatch in options:
        if poses := fits.get((part.shape, part.model, part.smallest, part.largest)):
            best, gain = poses[0][0], segment.explanation.sight(poses[0][0]).merit
            detection = Detection(replace(best, part=part, tone=tone), color, (), knows_up(poses))
            candidates.append(_Candidate(detection, gain, mismatch, candidates))
    is_poor = all(one.gain < _SMALL_GAIN * segment.cost for one in candidates)
    if is_poor and not in_the_air and any(part.model for part, *_ in options):
        return _fitted(segment, options, in_the_air=True)
    return candidates


def knows_up(fits: list[tuple[Hypothesis, float]]) -> bool:
    """Whether the first of these is plainly better than any that is another way up."""
    (best, gain), *others = fits
    return all(is_ruled_out(more, gain) for other, more in others if _is_turned(other.solid, best.solid))


def _is_turned(first: Solid, second: Solid) -> bool:
    """Where its ends are alike, only a way up that gives it another height counts."""
    if first.model.ends_alike:
        lean = abs(abs(first.rotation[2, 2]) - abs(second.rotation[2, 2]))
        return bool(lean > 0.5 and abs(first.top - first.bottom - second.top + second.bottom) > _SUNK / 2)
    return abs(first.tilt - second.tilt) > OTHER_WAY_UP


def is_ruled_out(gain: float, best: float) -> bool:
    return gain < best - _MARGIN * abs(best) - TELLING


def _settled(explanation: Explanation, found: list[_Candidate], taken: Mapping[Part, int]) -> list[Detection]:
    """Each on its support, now that all are known, and with the names that are still open."""
    if not found:
        return []
    rivals = {
        one: [
            peer.detection.part
            for peer in one.peers
            if peer.detection.part != one.detection.part
            and not is_ruled_out(peer.score, one.score)
            and math.dist(peer.detection.solid.position, one.detection.solid.position)
            < max(one.detection.solid.size) / 2
        ]
        for one in found
    }
    sure = Counter(taken) + Counter(one.detection.part for one in found if not rivals[one])
    detections = []
    for one in sorted(
        found, key=lambda one: one.detection.solid.top - 1.0 * one.detection.solid.is_container
    ):
        explanation.remove(one.detection.hypothesis)
        explanation.add(fitted := _refitted(explanation, one.detection.hypothesis))
        open_names = tuple(part for part in rivals[one] if sure[part] < part.count[1])
        detections.append(replace(one.detection, hypothesis=fitted, rivals=open_names))
    # Two may have closed in on one object.
    for detection in sorted(detections, key=lambda one: explanation.sight(one.hypothesis).merit):
        others = (other.solid for other in detections if other is not detection)
        if any(interpenetrate(detection.solid, other) for other in others):
            explanation.remove(detection.hypothesis)
            detections.remove(detection)
            detections = [_refitted_near(explanation, other, detection.solid) for other in detections]
            break
    unexplained = explanation.unexplained()
    detections = [one for one in (_measured(explanation, d, unexplained) for d in detections) if one]
    # One that runs on into unexplained pixels of its own colour is a part of something larger.
    for detection in sorted(detections, key=lambda one: explanation.sight(one.hypothesis).merit):
        part, hypothesis = detection.part, detection.hypothesis
        is_surplus = taken.get(part, 0) + sum(one.part == part for one in detections) > part.count[1]
        if explanation.runs_on(hypothesis, unexplained) or _is_table(explanation, detection, is_surplus):
            explanation.remove(detection.hypothesis)
            detections.remove(detection)
    ordered = _in_their_order(detections)
    for before, after in zip(detections, ordered, strict=True):
        if after is not before:
            explanation.remove(before.hypothesis)
            explanation.add(after.hypothesis)
    return ordered


def _is_table(explanation: Explanation, detection: Detection, is_surplus: bool) -> bool:
    """A ripple may pass for the top of something sunk in the table. Stood on it, that explains little."""
    hypothesis = detection.hypothesis
    sighting = explanation.sight(hypothesis)
    if _is_beyond_doubt(sighting) if is_surplus else sighting.gain >= 0:
        return False
    with explanation.without(hypothesis):
        costs = explanation.image.pixels[..., s.TONE_COST][explanation.outline_of(hypothesis)]
    return bool(np.median(costs) < DISCOLORED)


def _refitted(explanation: Explanation, hypothesis: Hypothesis) -> Hypothesis:
    """A tilt that was needed while its neighbours were unknown may not be needed now."""
    supports, resize = explanation.solids, hypothesis.part.model is None
    fitted, gain = rested(explanation, hypothesis, supports, resize=resize)
    if not (is_flat(fitted.solid) or hypothesis.part.fixed_up):
        step = min(fitted.solid.size) / 5
        level, _ = refined(explanation, fitted.at(flattened(fitted.solid, 0.0)), step, resize=resize)
        level, more = rested(explanation, level, supports, resize=resize)
        fitted = fitted if is_ruled_out(more, gain) else level
    return fitted if hypothesis.part.fixed_up else stood_if_as_good(explanation, fitted, supports)


def _refitted_near(explanation: Explanation, detection: Detection, gone: Solid) -> Detection:
    if not interpenetrate(detection.solid, gone):
        return detection
    explanation.remove(detection.hypothesis)
    explanation.add(fitted := _refitted(explanation, detection.hypothesis))
    return replace(detection, hypothesis=fitted)


def _measured(explanation: Explanation, detection: Detection, unexplained: Mask) -> Detection | None:
    """With the size that it shows, if that is plainly not its part's. None if it is only a ripple."""
    given, part = detection.hypothesis, detection.part
    if part.model or isinstance(given.solid.model, Assembly):
        return detection
    before = explanation.sight(given)
    if before.visible < _FEWEST_TO_MEASURE:
        return detection
    beside = np.count_nonzero(unexplained & grown(explanation.mask_of(given), 2 * explanation.smear))
    if before.in_view < _MOSTLY or beside + before.contradicted < _MISFIT * before.visible:
        return detection
    size = np.array(given.solid.size)
    loose = replace(part, smallest=vec3(size / _RESIZED), largest=vec3(size * _RESIZED), is_uniform=False)
    with explanation.without(given):
        # It may have been fitted to the top of something taller.
        gap = gap_under(given.solid, explanation.solids)
        gap *= gap < (_RESIZED - 1) * size[2]
        T_lower = transform((0, 0, -gap / 2)) @ given.solid.T_base_solid
        taller = vec3(size + gap * np.abs(given.solid.rotation[2]))
        start = Hypothesis(loose, solid_of(loose, taller, T_lower), given.tone)
        fit, _ = refined(explanation, start, min(size) / 6, given.solid.bottom - gap, resize=True)
        after = explanation.sight(fit)
    excess = np.maximum(np.subtract(fit.solid.size, part.largest), np.subtract(part.smallest, fit.solid.size))
    is_better = after.merit > before.merit + _MISFIT * before.visible + TELLING
    if excess.max() < _OTHER_SIZE or not (is_better and is_clear(after) and after.doubt < _MISFIT / 2):
        return detection
    explanation.remove(given)
    # It has the table's colour, and not the part's size.
    if np.median(explanation.image.pixels[..., s.TONE_COST][explanation.outline_of(fit)]) < DISCOLORED:
        return None
    explanation.add(fit := replace(fit, part=part))
    return replace(detection, hypothesis=fit)


def _in_their_order(detections: list[Detection]) -> list[Detection]:
    """Where all of a row of look-alikes show, their order names them."""
    rows: dict[frozenset[Part], list[Detection]] = {}
    for one in detections:
        rows.setdefault(frozenset([one.part, *one.rivals]), []).append(one)
    named = {}
    for parts, row in rows.items():
        ranks = {part.rank: part for part in parts if part.rank}
        if 1 < len(ranks) == len(parts) == len(row):
            axis = min(ranks)[0]
            for one, rank in zip(
                sorted(row, key=lambda one: one.solid.position[axis]), sorted(ranks), strict=True
            ):
                named[one] = replace(one, hypothesis=replace(one.hypothesis, part=ranks[rank]), rivals=())
    return [named.get(one, one) for one in detections]
