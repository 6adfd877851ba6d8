"""Bringing tracks up to date with one frame.

Known objects are verified first, and only what they leave unexplained is segmented. That keeps the identity
of objects that no single frame could tell apart, such as those in a tower of one colour.
"""

import math
from collections.abc import Sequence

import numpy as np

from caprig.monitors.perception.cloud import Cloud
from caprig.monitors.perception.framing import Framing
from caprig.monitors.tracking.association import CAPTURE, Search
from caprig.monitors.tracking.fitting import followed, is_flat
from caprig.monitors.tracking.hidden import with_hidden_supports
from caprig.monitors.tracking.resting import TOUCHING, bears, lowered
from caprig.monitors.tracking.scanning import rescan, with_all_its_points
from caprig.monitors.tracking.scans import Scan
from caprig.monitors.tracking.track import Track
from caprig.monitors.tracking.visibility import ON_SURFACE, Sighting, could_show, sight
from caprig.robot.geometry.transforms import Array
from caprig.robot.objects.parts import Part

_FEWEST_AGAINST = 8
_STILL, _STILL_FROM_ELSEWHERE = 0.004, 0.008
"""A wrist camera's error of calibration turns with it, so two of its views differ by more."""
_SLIVER = 0.4
_LANDED = 0.012
_BETTER_VIEW = 0.25


def update_tracks(
    cloud: Cloud,
    tracks: list[Track],
    carried: Sequence[Track],
    catalogue: Sequence[Part],
    framing: Framing | None = None,
    drawers: Sequence[Track] = (),
) -> list[Track]:
    """Updates `tracks` in place and returns those that are new. Those `carried` only explain points.

    With the `framing` of a camera that moves, nothing is measured or lost that the picture's edge cuts.
    `drawers` are up to date and left out of the cloud; they only bear and hide things.
    """
    expected = {track: track.solid for track in tracks}
    standing = [track for track in tracks if track.status != "lost"]
    search, sightings = Search(cloud, tracks, carried, catalogue, framing, drawers), {}
    for track, points in own_points(cloud, standing).items():
        if framing and _note_if_out_of_view(track, framing):
            continue
        solid = followed(track.solid, points, cloud.eye, track.disturbed)
        if isinstance(solid, Scan) and track.disturbed and not framing:
            solid = with_all_its_points(track, cloud, [*standing, *carried]) or solid
        sightings[track] = sighting = sight(cloud.frame, solid, track.tint)
        track.status = "seen" if sighting.is_there else "lost" if sighting.is_gone else "unseen"
        if framing and sighting.is_gone and sighting.in_view < _SLIVER:
            # From a new side, a sliver may miss by the error of calibration alone.
            track.status, track.disturbed = "unseen", True
        if sighting.is_there:
            track.disturbed |= math.dist(solid.position, track.solid.position) > _LANDED
            track.solid = solid
    for track, sighting in sightings.items():
        if sighting.in_view > max(track.in_view_when_measured + _BETTER_VIEW, 0.6):
            search.measure_again(track)
    added = with_hidden_supports(search.explain_the_rest(), [*tracks, *drawers], cloud, catalogue)
    present = sorted((t for t in (*tracks, *added) if t.status != "lost"), key=lambda t: t.solid.bottom)
    for index, track in enumerate(present):
        if track.status == "seen" and is_flat(track.solid) and track.solid is not expected.get(track):
            track.solid = lowered(track.solid, (t.solid for t in (*drawers, *present[:index])), TOUCHING)
    if meshes := [track for track in present if track.solid.shape == "mesh" and track.status == "seen"]:
        for track in (track for track in meshes if track in added and not track.is_catalogued):
            # The detector trims thin limbs, which the fingers must still avoid.
            track.solid = with_all_its_points(track, cloud, [*present, *carried]) or track.solid
        own = own_points(cloud, present)
        for track in meshes:
            rescan(track, own[track], [*drawers, *present])
    for track in tracks:
        if track.status == "seen":
            landed = track.disturbed and is_flat(track.solid) and not track.solid.rolls
            allowed = _LANDED if landed else _STILL_FROM_ELSEWHERE if framing else _STILL
            track.settled = math.dist(track.solid.position, expected[track].position) < allowed
            track.disturbed = False
    for track in tracks:
        track.set_down_gently &= track.status == "unseen"
        if track.status == "unseen" and track in standing and track.in_view_when_measured > 0:
            track.disturbed |= _has_upset_neighbour(track, tracks)
            covers = [*tracks, *drawers]
            if track in sightings and _is_behind_others(track, sightings[track], covers, bool(framing)):
                track.status = "remembered"
    return added


def own_points(cloud: Cloud, tracks: list[Track]) -> dict[Track, Array]:
    """Each point goes to the nearest track that could have its colour."""
    nearest, owner = np.full(len(cloud.points), np.inf), np.full(len(cloud.points), -1)
    for index, track in enumerate(tracks):
        which, distances = cloud.near(track.solid, CAPTURE)
        wins = could_show(cloud.colors[which], track.tint) & (np.abs(distances) < nearest[which])
        nearest[which[wins]], owner[which[wins]] = np.abs(distances[wins]), index
    return {track: cloud.points[owner == index] for index, track in enumerate(tracks)}


def _note_if_out_of_view(track: Track, framing: Framing) -> bool:
    """A part of it cannot show that it is there, but may show that it is not."""
    track.out_of_view = not framing.holds(track.solid)
    if track.out_of_view:
        track.status, part = "unseen", sight(framing.frame, track.solid, track.tint)
        track.disturbed |= part.contradicted > max(2 * part.confirmed, _FEWEST_AGAINST)
    return track.out_of_view


def _has_upset_neighbour(track: Track, tracks: list[Track]) -> bool:
    solid = track.solid
    upset = (t.solid for t in tracks if t is not track and (t.status == "lost" or not t.settled))
    return any(math.dist(s.position, solid.position) < s.radius + 2 * solid.radius for s in upset)


def _is_behind_others(track: Track, sighting: Sighting, tracks: list[Track], must_bear: bool) -> bool:
    """An object stays known behind other objects for as long as nothing round it is upset.

    A camera that has been turned away may have missed its going, so then it `must_bear` one of them.
    """
    others = [other.solid for other in tracks if other is not track and other.status == "seen"]
    if track.disturbed or not others or not len(sighting.occluders):
        return False
    if must_bear and not _bears_any(track, tracks):
        return False
    covers = [other.distance(sighting.occluders) < 2 * ON_SURFACE for other in others]
    return bool(np.any(covers, axis=0).mean() > 0.8)


def _bears_any(track: Track, tracks: list[Track]) -> bool:
    return any(t is not track and t.status != "lost" and bears(track.solid, t.solid) for t in tracks)
