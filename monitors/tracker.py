"""Bringing tracks up to date with one frame.

Known objects are verified first, and only what they leave unexplained is segmented. That keeps the identity
of objects that no single frame could tell apart, such as those in a tower of one colour.
"""

import math
from collections.abc import Sequence

import numpy as np

from caprig.monitors.cloud import Cloud, grown, without_specks
from caprig.monitors.fitting import followed, is_flat, refound
from caprig.monitors.hidden import with_hidden_supports
from caprig.monitors.perception.colors import could_be
from caprig.monitors.perception.detect import Detection, detect
from caprig.monitors.resting import TOUCHING, lowered
from caprig.monitors.sighting import ON_SURFACE, Sighting, sight
from caprig.monitors.track import Track, new_tracks
from caprig.robot.geometry import Array, Mask
from caprig.robot.parts import Part
from caprig.robot.shapes import Solid

_CAPTURE = 0.015
"""Points this near a track may be its own."""
_FEWEST_PIXELS = 14
_STILL = 0.004
_LANDED = 0.012
_BETTER_VIEW = 0.25


def update_tracks(
    cloud: Cloud, tracks: list[Track], carried: Sequence[Solid], catalogue: Sequence[Part]
) -> list[Track]:
    """Updates `tracks` in place and returns those that are new. `carried` solids only explain points."""
    expected = {track: track.solid for track in tracks}
    standing = [track for track in tracks if track.status != "lost"]
    sightings = {}
    for track, points in own_points(cloud, standing).items():
        solid = followed(track.solid, points, cloud.eye, track.disturbed)
        sightings[track] = sighting = sight(cloud.frame, solid, track.color)
        track.status = "seen" if sighting.is_there else "lost" if sighting.is_gone else "unseen"
        if sighting.is_there:
            track.disturbed |= math.dist(solid.position, track.solid.position) > _LANDED
            track.solid = solid
    for track, sighting in sightings.items():
        if sighting.in_view > max(track.in_view_when_measured + _BETTER_VIEW, 0.6):
            _measure_again(track, cloud, tracks, carried, catalogue)
    added = with_hidden_supports(
        _explain_the_rest(cloud, tracks, carried, catalogue), tracks, cloud, catalogue
    )
    present = sorted((t for t in (*tracks, *added) if t.status != "lost"), key=lambda t: t.solid.bottom)
    for index, track in enumerate(present):
        if track.status == "seen" and is_flat(track.solid) and track.solid is not expected.get(track):
            track.solid = lowered(track.solid, (other.solid for other in present[:index]), TOUCHING)
    for track in tracks:
        if track.status == "seen":
            allowed = (
                _LANDED if track.disturbed and is_flat(track.solid) and not track.solid.rolls else _STILL
            )
            track.settled = math.dist(track.solid.position, expected[track].position) < allowed
            track.disturbed = False
    for track in tracks:
        track.set_down_gently &= track.status == "unseen"
        if track.status == "unseen" and track in sightings and track.in_view_when_measured > 0:
            _remember(track, sightings[track], tracks)
    return added


def own_points(cloud: Cloud, tracks: list[Track]) -> dict[Track, Array]:
    """Each point goes to the nearest track that could have its colour."""
    nearest, owner = np.full(len(cloud.points), np.inf), np.full(len(cloud.points), -1)
    for index, track in enumerate(tracks):
        which, distances = cloud.near(track.solid, _CAPTURE)
        wins = could_be(cloud.colors[which], track.color) & (np.abs(distances) < nearest[which])
        nearest[which[wins]], owner[which[wins]] = np.abs(distances[wins]), index
    return {track: cloud.points[owner == index] for index, track in enumerate(tracks)}


def _unexplained(cloud: Cloud, tracks: list[Track], carried: Sequence[Solid]) -> Mask:
    explained = np.zeros(len(cloud.points), bool)
    for track in tracks:
        which, distances = cloud.near(track.solid, ON_SURFACE + 0.001)
        explained[which[could_be(cloud.colors[which], track.color) | (distances < ON_SURFACE / 2)]] = True
    for solid in carried:
        explained[cloud.near(solid, _CAPTURE)[0]] = True
    return ~explained


def _explain_the_rest(
    cloud: Cloud, tracks: list[Track], carried: Sequence[Solid], catalogue: Sequence[Part], retry: bool = True
) -> list[Track]:
    placed = [track for track in tracks if track.status != "lost"]
    rest = _unexplained(cloud, placed, carried)
    novel = without_specks(cloud.image(cloud.pixels[rest]))
    if novel.sum() < _FEWEST_PIXELS:
        return []
    spoken_for = cloud.image(np.concatenate([cloud.foreign, cloud.pixels[~rest]]))
    # A container's floor is too low to count as raised, so the detector gets all that lies round it.
    wide = not tracks or any(track.solid.is_container for track in tracks if track.status == "lost")
    within = grown(novel, cloud.frame.intrinsics.width // 14 if wide else 3) & ~spoken_for
    detections = detect(cloud.frame, catalogue, within, [track.solid for track in placed])
    detections = [seen for seen in detections if (seen.mask & novel).sum() >= _FEWEST_PIXELS / 2]
    missing = [track for track in tracks if track.status != "seen"]
    pairs = [(_mismatch(track, seen), track, seen) for track in missing for seen in detections]
    for cost, track, seen in sorted(pairs, key=lambda pair: pair[0]):
        if cost < math.inf and track.status != "seen" and seen in detections:
            detections.remove(seen)
            _refind(track, seen, cloud)
    leftover = []
    for seen in detections:
        owners = [
            t for t in tracks if t.status == "seen" and t.color == seen.color and _adjoins(t, seen, cloud)
        ]
        if not owners and (suspect := next((t for t in tracks if _may_really_be(t, seen, cloud)), None)):
            suspect.status = "unseen"
        elif not owners:
            leftover.append(seen)
        elif retry and not owners[0].size_is_exact:
            _measure_again(owners[0], cloud, tracks, carried, catalogue)
            return _explain_the_rest(cloud, tracks, carried, catalogue, retry=False)
    return new_tracks(leftover, [track.name for track in tracks])


def _may_really_be(track: Track, seen: Detection, cloud: Cloud) -> bool:
    """A glimpse of an object that has moved may have put it in the wrong place. A better look must tell."""
    near = math.dist(track.solid.position, seen.solid.position) < 2 * max(track.solid.size)
    moved = track.color == seen.color and track.disturbed and track.status == "seen"
    return moved and near and sight(cloud.frame, track.solid, track.color).in_view < 0.7


def _adjoins(track: Track, seen: Detection, cloud: Cloud) -> bool:
    """Whether a detection is more likely a part of this track than an object of its own."""
    points = cloud.points[seen.mask.take(cloud.pixels)]
    distances = track.solid.distance(points)
    return len(points) == 0 or bool(distances.min() < 2 * ON_SURFACE and np.median(distances) < _CAPTURE)


def _measure_again(
    track: Track, cloud: Cloud, tracks: list[Track], carried: Sequence[Solid], catalogue: Sequence[Part]
) -> None:
    """For an object of which more has come into view."""
    others = [other for other in tracks if other is not track and other.status != "lost"]
    mine = _unexplained(cloud, others, carried) & could_be(cloud.colors, track.color)
    mine &= track.solid.distance(cloud.points) < 2 * max(track.solid.size)
    within = grown(without_specks(cloud.image(cloud.pixels[mine])), 1)
    detections = detect(cloud.frame, catalogue, within, [other.solid for other in others])
    holders = [seen for seen in detections if seen.solid.hull().distance(track.solid.position[None])[0] < 0]
    if holders and holders[0].solid.is_container == track.solid.is_container:
        solid = holders[0].solid
        if track.size_is_exact or track.solid.is_container:
            solid = refound(track.solid, track.color, holders[0], cloud.frame)
        if (sighting := sight(cloud.frame, solid, track.color)).is_there:
            track.solid, track.status, track.in_view_when_measured = solid, "seen", sighting.in_view
            track.disturbed = True


def _mismatch(track: Track, seen: Detection) -> float:
    """In metres; infinite if the detection cannot be this track."""
    excess = np.sort(seen.solid.size) - np.sort(track.solid.size)
    if seen.color != track.color or excess.max() > 0.5 * max(track.solid.size):
        return math.inf
    other_shape = seen.solid.shape != track.solid.shape
    if other_shape and (seen.parts or seen.solid.is_container) and track.size_is_exact:
        return math.inf
    unmoved = track.status == "unseen" and not track.disturbed
    distance = math.dist(seen.solid.position, track.solid.position)
    return distance + 5 * float(np.abs(excess).sum()) + 0.1 * other_shape + 1.0 * unmoved


def _refind(track: Track, seen: Detection, cloud: Cloud) -> None:
    solid = refound(track.solid, track.color, seen, cloud.frame)
    if sight(cloud.frame, solid, track.color).doubt < 0.35:
        x, y, z = solid.size
        track.knows_up &= solid.shape not in ("box", "mesh", "sphere") or min(abs(z - x), abs(z - y)) > 0.004
        track.solid, track.status, track.disturbed = solid, "seen", False


def _remember(track: Track, sighting: Sighting, tracks: list[Track]) -> None:
    """An object stays known behind other objects for as long as nothing round it is upset."""
    others = [other for other in tracks if other is not track]
    for other in others:
        near = (
            math.dist(other.solid.position, track.solid.position)
            < other.solid.radius + 2 * track.solid.radius
        )
        track.disturbed |= near and (other.status == "lost" or not other.settled)
    covers = [
        other.solid.distance(sighting.occluders) < 2 * ON_SURFACE
        for other in others
        if other.status == "seen"
    ]
    if not track.disturbed and covers and len(sighting.occluders) and np.any(covers, axis=0).mean() > 0.8:
        track.status = "remembered"
