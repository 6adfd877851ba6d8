"""Whether an object lies so well at its place that moving it would gain nothing."""

import math

from caprig.monitors.conditions.directions import FREE_SPOT
from caprig.monitors.conditions.places import point_of
from caprig.monitors.conditions.terms import At, Inside, InSlot, IsAt, On
from caprig.monitors.tracking.track import Track, symmetry
from caprig.robot.geometry.transforms import rotation_z, transform, wrap
from caprig.skills.control.looking import confirmed
from caprig.skills.planning.placements import overhang
from caprig.skills.runtime.context import SkillContext

_ALREADY_THERE = 0.004


def is_already_there(context: SkillContext, track: Track, wanted: IsAt, yaw: float | None) -> bool:
    place = wanted.place
    if place == At(where=FREE_SPOT) or not confirmed(context, wanted):
        return False
    if (
        yaw is not None
        and (period := symmetry(track.solid))
        and abs(wrap(yaw - track.solid.yaw, period)) > 0.05
    ):
        return False
    if yaw is None and isinstance(place, InSlot):
        crosswise = track.solid.at(transform(rotation=rotation_z(math.pi / 2) @ track.solid.rotation))
        now, turned = (overhang(s, place, context.belief.objects) for s in (track.solid, crosswise))
        if now > turned + _ALREADY_THERE:
            return False
    if isinstance(place, Inside) or (isinstance(place, At) and isinstance(place.where, str)):
        return True
    point = point_of(place, context.belief.objects, context.cell.work_area, track.solid)
    return math.dist(point, track.solid.position[:2]) < _ALREADY_THERE * (2 if isinstance(place, On) else 1)
