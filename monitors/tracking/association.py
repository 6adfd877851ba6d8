"""Segmenting what the tracks leave unexplained: objects that have moved, that are larger, or that are new."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from caprig.monitors.perception.cloud import Cloud, without_specks
from caprig.monitors.perception.colors import could_be
from caprig.monitors.perception.detect import Detection, detect
from caprig.monitors.perception.framing import Framing
from caprig.monitors.perception.regions import grown
from caprig.monitors.tracking.fitting import refound
from caprig.monitors.tracking.merging import with_limbs_joined
from caprig.monitors.tracking.track import Track, new_tracks
from caprig.monitors.tracking.visibility import ON_SURFACE, could_show, sight
from caprig.robot.geometry.transforms import Mask
from caprig.robot.objects.drawer import Drawer
from caprig.robot.objects.parts import Part

CAPTURE = 0.015
"""Points this near a track may be its own."""
_FEWEST_PIXELS = 14
_SLID_UNSEEN = 0.04
"""How far an object may have slid in the fingers, where a wrist camera is too close to follow it."""
_SHRINKING = 0.004
_FLUSH = 0.002
_PLAIN = 0.8
"""The least share of a plain object's pixels that have its colour."""


@dataclass(frozen=True, eq=False)
class Search:
    cloud: Cloud
    tracks: list[Track]
    carried: Sequence[Track]
    catalogue: Sequence[Part]
    framing: Framing | None
    drawers: Sequence[Track] = ()

    def explain_the_rest(self, retry: bool = True) -> list[Track]:
        """Finds missing tracks again, and returns new ones for what is left."""
        cloud, tracks = self.cloud, self.tracks
        placed = [track for track in tracks if track.status != "lost"]
        rest = self._unexplained(placed)
        novel = without_specks(cloud.image(cloud.pixels[rest]))
        if novel.sum() < _FEWEST_PIXELS:
            return []
        spoken_for = cloud.image(np.concatenate([cloud.foreign, cloud.pixels[~rest]]))
        # A container's floor is too low to count as raised, so the detector gets all that lies round it.
        wide = not tracks or any(track.solid.is_container for track in tracks if track.status == "lost")
        within = grown(novel, cloud.frame.intrinsics.width // 14 if wide else 3) & ~spoken_for
        detections = self._detect(within, placed)
        detections = [seen for seen in detections if (seen.mask & novel).sum() >= _FEWEST_PIXELS / 2]
        detections = [seen for seen in detections if not _is_a_face(seen, detections, cloud)]
        missing = [t for t in tracks if t.status == "lost" or (t.status != "seen" and not t.is_presumed)]
        pairs = [(_mismatch(track, seen), track, seen) for track in missing for seen in detections]
        for cost, track, seen in sorted(pairs, key=lambda pair: pair[0]):
            if cost < math.inf and track.status != "seen" and seen in detections:
                detections.remove(seen)
                _refind(track, seen, cloud)
        leftover = []
        for seen in detections:
            alike = [track for track in tracks if track.color == seen.color and track.status != "lost"]
            owners = [t for t in alike if (t.status == "seen" or t.out_of_view) and _adjoins(t, seen, cloud)]
            if not owners and (suspect := next((t for t in tracks if _may_really_be(t, seen, cloud)), None)):
                suspect.status = "unseen"
            elif not owners:
                leftover.append(seen)
                # It may be one that moved while the camera was turned away. A look at that one will tell.
                for track in alike:
                    track.disturbed |= track.out_of_view and _mismatch(track, seen) < math.inf
            elif retry and not owners[0].size_is_exact and not owners[0].out_of_view:
                self.measure_again(owners[0])
                return self.explain_the_rest(retry=False)
        taken = [track.name for track in (*tracks, *self.carried, *self.drawers)]
        printed = [seen for seen in leftover if _is_printed(seen, cloud)]
        added = new_tracks(leftover, taken, printed)
        return with_limbs_joined(added, tracks, taken)

    def measure_again(self, track: Track) -> None:
        """For an object of which more has come into view."""
        cloud = self.cloud
        others = [other for other in self.tracks if other is not track and other.status != "lost"]
        mine = self._unexplained(others) & could_show(cloud.colors, track.tint)
        mine &= track.solid.distance(cloud.points) < 2 * max(track.solid.size)
        detections = self._detect(grown(without_specks(cloud.image(cloud.pixels[mine])), 1), others)
        holders = [d for d in detections if d.solid.hull().distance(track.solid.position[None])[0] < 0]
        if holders and holders[0].solid.is_container == track.solid.is_container:
            solid = holders[0].solid
            if track.size_is_exact or track.solid.is_container:
                solid = refound(track.solid, track.tint, holders[0], cloud.frame)
            # From straight above, more of it may show and yet less of its height.
            shrunk = (np.sort(track.solid.size) - np.sort(solid.size)).max() > _SHRINKING
            if self.framing and shrunk and track.in_view_when_measured > 0.7:
                return
            if (sighting := sight(cloud.frame, solid, track.tint)).is_there:
                track.solid, track.status, track.in_view_when_measured = solid, "seen", sighting.in_view
                track.disturbed = True

    def _detect(self, within: Mask, known: list[Track]) -> list[Detection]:
        solids = [track.solid for track in (*known, *self.drawers)]
        solids += [solid.panels[0] for solid in solids if isinstance(solid, Drawer)]
        detections = detect(self.cloud.frame, self.catalogue, within, solids)
        return self.framing.whole(detections) if self.framing else detections

    def _unexplained(self, tracks: list[Track]) -> Mask:
        cloud = self.cloud
        explained = np.zeros(len(cloud.points), bool)
        for track in tracks:
            # One that the picture cuts has not been fitted to it.
            which, distances = cloud.near(track.solid, ON_SURFACE + (0.005 if track.out_of_view else 0.001))
            explained[which[could_show(cloud.colors[which], track.tint) | (distances < ON_SURFACE / 2)]] = (
                True
            )
        for track in self.carried:
            which, distances = cloud.near(track.solid, _SLID_UNSEEN if self.framing else CAPTURE)
            explained[which[could_show(cloud.colors[which], track.tint) | (distances < CAPTURE)]] = True
        return ~explained


def _is_a_face(seen: Detection, detections: list[Detection], cloud: Cloud) -> bool:
    """Whether it is only a label or a shaded side: it lies within a larger one, and shows on its surface."""
    for solid in (
        other.solid for other in detections if math.prod(other.solid.size) > math.prod(seen.solid.size)
    ):
        if (
            solid.shape != "mesh"
            and not solid.is_container
            and solid.distance(seen.solid.position[None])[0] < _FLUSH
        ):
            distances = solid.distance(cloud.points[seen.mask.take(cloud.pixels)])
            if np.count_nonzero(np.abs(distances) < _FLUSH) > 0.8 * len(distances):
                return True
    return False


def _is_printed(seen: Detection, cloud: Cloud) -> bool:
    colors = cloud.colors[seen.mask.take(cloud.pixels)]
    if seen.solid.is_container or len(colors) < _FEWEST_PIXELS:
        return False
    return bool(could_be(colors, seen.color).mean() < _PLAIN)


def _may_really_be(track: Track, seen: Detection, cloud: Cloud) -> bool:
    """A glimpse of an object that has moved may have put it in the wrong place. A better look must tell."""
    near = math.dist(track.solid.position, seen.solid.position) < 2 * max(track.solid.size)
    moved = track.color == seen.color and track.disturbed and track.status == "seen"
    return moved and near and sight(cloud.frame, track.solid, track.tint).in_view < 0.7


def _adjoins(track: Track, seen: Detection, cloud: Cloud) -> bool:
    """Whether a detection is more likely a part of this track than an object of its own."""
    points = cloud.points[seen.mask.take(cloud.pixels)]
    distances = track.solid.distance(points)
    return len(points) == 0 or bool(distances.min() < 2 * ON_SURFACE and np.median(distances) < CAPTURE)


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
    solid = refound(track.solid, track.tint, seen, cloud.frame)
    if sight(cloud.frame, solid, track.tint).doubt < 0.35:
        x, y, z = solid.size
        track.knows_up &= solid.shape not in ("box", "mesh", "sphere") or min(abs(z - x), abs(z - y)) > 0.004
        track.solid, track.status, track.disturbed = solid, "seen", False
        track.out_of_view = False
