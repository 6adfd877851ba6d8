"""Telling when simple solids of one colour are the limbs of one object, and making them one."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence

from caprig.monitors.tracking.resting import TOUCHING, bears
from caprig.monitors.tracking.scans import box_round
from caprig.monitors.tracking.surface import surface_points
from caprig.monitors.tracking.track import Track, number
from caprig.monitors.tracking.visibility import sight
from caprig.robot.geometry.camera import Frame
from caprig.robot.objects.parts import KIND_OF_SHAPE
from caprig.robot.objects.solid import Solid

_ALOFT, _THROUGH = 0.007, 0.008
_JOINT = 0.01
"""A fit stops a few pixels short of the crease where two limbs meet."""
_KIND = KIND_OF_SHAPE["mesh"]


def limbs_of(track: Track, others: Iterable[Track]) -> list[Track]:
    """Those that may be one object with it: of its colour, in no catalogue, and joined by touches."""
    alike = [t for t in others if t is not track and t.color == track.color and _may_be_a_limb(t)]
    whole = [track]
    for member in whole if _may_be_a_limb(track) else ():
        whole += [other for other in alike if other not in whole and _touch(member, other)]
    return whole[1:]


def with_limbs_joined(added: list[Track], known: Sequence[Track], taken: Collection[str]) -> list[Track]:
    """The new tracks, with limbs made one wherever one of them cannot be an object of its own."""
    for track in added:
        others = [other for other in (*known, *added) if other is not track]
        if (limbs := limbs_of(track, added)) and _cannot_be_loose(track, limbs, others):
            rest = [other for other in added if other is not track and other not in limbs]
            whole = Track(
                f"{track.color} {_KIND}", _KIND, track.color, box_round([t.solid for t in (track, *limbs)])
            )
            number([whole], [*taken, *(other.name for other in rest)])
            return with_limbs_joined([*rest, whole], known, taken)
    return added


def that_came_along(frame: Frame, carried: Mapping[Track, Solid]) -> list[Track]:
    """If one has gone to where the hand would have `carried` it: all that are not seen to have stayed."""
    shown, stayed = False, []
    for limb, solid in carried.items():
        here, there = (sight(frame, one, limb.tint) for one in (limb.solid, solid))
        if (distance := math.dist(solid.position, limb.solid.position)) < TOUCHING:
            continue
        # After a short lift, its sides are still partly where they were.
        risen = distance < max(solid.size) and there.is_there and there.confirmed > 1.5 * here.confirmed
        shown |= risen or (here.is_gone and (there.is_there or len(there.occluders) > 2 * there.contradicted))
        stayed += [limb] if here.is_there and not there.is_there else []
    return [limb for limb in carried if shown and limb not in stayed]


def _cannot_be_loose(track: Track, limbs: Sequence[Track], others: Sequence[Track]) -> bool:
    """It would fall, passes through one of the limbs, or was cut from a shape that is irregular anyway."""
    solid = track.solid
    if solid.bottom > _ALOFT and not any(bears(other.solid, solid) for other in others):
        return True
    points = surface_points(solid, 0.0)[0]
    return solid.shape != "mesh" and any(
        limb.solid.shape == "mesh" or limb.solid.distance(points).min() < -_THROUGH for limb in limbs
    )


def _may_be_a_limb(track: Track) -> bool:
    return not (track.is_catalogued or track.is_printed or track.solid.is_container)


def _touch(first: Track, second: Track) -> bool:
    pairs = (first.solid, second.solid), (second.solid, first.solid)
    return any(one.distance(surface_points(other, 0.0)[0]).min() < _JOINT for one, other in pairs)
