"""Keeping an irregular object's points and box up to date with a frame."""

from collections.abc import Sequence

import cv2
import numpy as np

from caprig.monitors.perception.cloud import Cloud
from caprig.monitors.perception.regions import grown
from caprig.monitors.tracking.resting import lowered
from caprig.monitors.tracking.scans import FEWEST_POINTS, Scan, box_of, box_round, scanned
from caprig.monitors.tracking.track import Track
from caprig.monitors.tracking.visibility import ON_SURFACE, could_show, sight
from caprig.robot.geometry.transforms import Array
from caprig.robot.objects.solid import Solid

_HIDDEN_FOOT = 0.03
_AS_IT_WAS = 0.9
"""Unless it has tumbled, its points fill this share of its box's extents."""
_STRAYS = 5
_MOST_GROWTH = 1.4
_IN_VIEW = 0.7


def rescan(track: Track, points: Array, present: Sequence[Track]) -> None:
    """Give it its `points`. A rounded underside is hidden, so its box goes on down to its support."""
    box = track.solid
    landed = lowered(box, (other.solid for other in present if other is not track), _HIDDEN_FOOT)
    if box.bottom - landed.bottom > 0.001 and box.tilt < 0.01:
        box = box_round([box, landed])
    track.solid = scanned(box, points[box.distance(points) < 2 * ON_SURFACE])


def with_all_its_points(track: Track, cloud: Cloud, tracks: Sequence[Track]) -> Solid | None:
    """A box round all that is joined to it in the picture and is no other's, unless its own still fits."""
    box, which = track.solid, cloud.near(track.solid, max(track.solid.size) / 2)[0]
    which = which[could_show(cloud.colors[which], track.tint)]
    for other in (other for other in tracks if other is not track and other.status != "lost"):
        which = which[other.solid.distance(cloud.points[which]) > ON_SURFACE]
    labels = cv2.connectedComponents(grown(cloud.image(cloud.pixels[which]), 1).view(np.uint8))[1]
    blobs, inside = labels.take(cloud.pixels[which]), box.distance(cloud.points[which]) < ON_SURFACE
    if inside.sum() < FEWEST_POINTS:
        return None
    joined = blobs == np.bincount(blobs[inside]).argmax()
    points = cloud.points[which[joined]]
    fresh = box_of(points, box.bottom)
    if np.linalg.norm(fresh.size) > _MOST_GROWTH * np.linalg.norm(box.size):
        return None
    sighting = sight(cloud.frame, box, track.tint)
    still_fits = isinstance(box, Scan) and np.count_nonzero(~inside[joined]) < _STRAYS
    if still_fits and (sighting.in_view < _IN_VIEW or _fills(points, box)):
        return None
    return scanned(fresh, points)


def _fills(points: Array, box: Solid) -> bool:
    return bool((np.ptp(box.to_local(points)[:, :2], axis=0) > _AS_IT_WAS * np.array(box.size[:2])).all())
