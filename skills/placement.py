"""Whether an object lies so well at its place that moving it would gain nothing."""

import math

from caprig.monitors.conditions import At, Inside, InSlot, IsAt, On
from caprig.monitors.directions import FREE_SPOT
from caprig.monitors.places import point_of
from caprig.monitors.track import Track, symmetry
from caprig.robot.geometry import rotation_z, transform, wrap
from caprig.skills.looking import confirmed
from caprig.skills.rig import Rig
from caprig.skills.spots import overhang

_ALREADY_THERE = 0.004


def is_already_there(rig: Rig, track: Track, wanted: IsAt, yaw: float | None) -> bool:
    place = wanted.place
    if place == At(where=FREE_SPOT) or not confirmed(rig, wanted):
        return False
    if (
        yaw is not None
        and (period := symmetry(track.solid))
        and abs(wrap(yaw - track.solid.yaw, period)) > 0.05
    ):
        return False
    if yaw is None and isinstance(place, InSlot):
        crosswise = track.solid.at(transform(rotation=rotation_z(math.pi / 2) @ track.solid.rotation))
        now, turned = (overhang(s, place, rig.belief.objects) for s in (track.solid, crosswise))
        if now > turned + _ALREADY_THERE:
            return False
    if isinstance(place, Inside) or (isinstance(place, At) and isinstance(place.where, str)):
        return True
    point = point_of(place, rig.belief.objects, rig.cell.work_area, track.solid)
    return math.dist(point, track.solid.position[:2]) < _ALREADY_THERE * (2 if isinstance(place, On) else 1)
