"""Inferring an object that the camera barely sees, or not at all, from another that it holds up."""

import math
from collections.abc import Sequence

import numpy as np

from caprig.monitors.perception.cloud import RAISED, Cloud
from caprig.monitors.perception.colors import color_name, could_be
from caprig.monitors.perception.detect import Detection
from caprig.monitors.tracking.fitting import is_flat
from caprig.monitors.tracking.resting import bears, lowered
from caprig.monitors.tracking.track import Track, new_tracks
from caprig.monitors.tracking.visibility import points_at, sight
from caprig.robot.geometry.transforms import transform, vec3
from caprig.robot.objects.footprint import depth_within, footprint, separation
from caprig.robot.objects.parts import Part
from caprig.robot.objects.shapes import SHAPES
from caprig.robot.objects.solid import Solid

_LOWEST = 0.012
_SIZE_ERROR = 0.005
_FEWEST_PIXELS = 3
_SLIVER = 0.5


def with_hidden_supports(
    added: list[Track], tracks: Sequence[Track], cloud: Cloud, catalogue: Sequence[Part]
) -> list[Track]:
    """The new tracks, and what must be under those that float."""
    for track in added:
        track.in_view_when_measured = sight(cloud.frame, track.solid, track.tint).in_view
    added = [track for track in added if not _is_misread_sliver(track, added, catalogue)]
    for track in list(added):
        if inferred := _support_of(track, [*tracks, *added], cloud, catalogue):
            (support,) = new_tracks([inferred], [other.name for other in (*tracks, *added)])
            support.status, support.in_view_when_measured = "unseen", 0.0
            added.append(support)
    return added


def _is_misread_sliver(track: Track, others: Sequence[Track], catalogue: Sequence[Part]) -> bool:
    """Too little of it shows from under a load to trust an odd shape, or that it is not its neighbour."""
    in_catalogue = any(part.kind == track.kind and track.color in part.colors for part in catalogue)
    odd = not in_catalogue if catalogue else track.solid.shape == "mesh"
    odd = odd or any(_is_a_corner_of(track, other) for other in others)
    above = (other.solid for other in others if other.solid.bottom > track.solid.position[2])
    covered = any(depth_within(footprint(load), track.solid.position[:2]) > 0 for load in above)
    return odd and covered and track.in_view_when_measured < _SLIVER


def _is_a_corner_of(track: Track, other: Track) -> bool:
    own, whole = track.solid, other.solid
    is_lesser = track.color == other.color and math.prod(own.size) < math.prod(whole.size)
    is_level = whole.bottom < own.position[2] < whole.top
    return bool(is_lesser and is_level and separation(footprint(own), footprint(whole)) < 0)


def _support_of(
    load: Track, tracks: Sequence[Track], cloud: Cloud, catalogue: Sequence[Part]
) -> Detection | None:
    """What must be under an object that seems to float. A sliver of it, or the catalogue, may name it."""
    solid, others = load.solid, [track.solid for track in tracks if track is not load]
    floor = lowered(solid, others).bottom
    height = solid.bottom - floor
    if (
        height < _LOWEST
        or not is_flat(solid)
        or solid.shape == "mesh"
        or any(bears(o, solid) for o in others)
    ):
        return None
    color = _color_under(load, floor, cloud)
    names = {track.name for track in tracks}
    parts = [
        part
        for part in catalogue
        if part.smallest[2] - _SIZE_ERROR < height < part.largest[2] + _SIZE_ERROR
        and (color in part.colors if color else part.name not in names and len(part.colors) == 1)
    ]
    parts = parts if color or len(parts) == 1 else []
    across = min(height, *solid.size[:2])
    size = (
        np.clip((across, across, height), parts[0].smallest, parts[0].largest)
        if parts
        else (across, across, height)
    )
    T_base_support = transform((*solid.position[:2], floor + height / 2))
    support = Solid(
        SHAPES[parts[0].shape if parts else "box" if color else "mesh"](vec3(size)), T_base_support
    )
    color = color or (parts[0].colors[0] if parts else "gray")
    return Detection(np.zeros(cloud.frame.depth.shape, bool), support, color, tuple(parts), 0.0)


def _color_under(load: Track, floor: float, cloud: Cloud) -> str | None:
    pixels = np.flatnonzero(cloud.frame.depth > 0)
    points, colors = points_at(cloud.frame, pixels), cloud.frame.color.reshape(-1, 3)[pixels]
    under = (depth_within(footprint(load.solid), points[:, :2]) > 0) & (
        points[:, 2] < load.solid.bottom - RAISED
    )
    table = color_name(colors[np.abs(points[:, 2]) < RAISED][::20])
    own = (points[under, 2] > floor + RAISED) | (~could_be(colors[under], table) & (floor == 0))
    return color_name(colors[under][own]) if own.sum() >= _FEWEST_PIXELS else None
