"""Whether an object lies so well at its place that moving it would gain nothing."""

import math

from caprig.monitors.conditions.places import point_of
from caprig.monitors.conditions.terms import At, Hung, Inside, InSlot, IsAt, On
from caprig.monitors.tracking.track import Track, symmetry
from caprig.robot.geometry.transforms import rotation_z, transform, wrap
from caprig.skills.control.looking import confirmed
from caprig.skills.planning.orientations import SAME_WAY_UP, is_up, nearest_stable
from caprig.skills.planning.placements import ANYWHERE, PlacementGoal, overhang
from caprig.skills.runtime.context import SkillContext
from caprig.skills.runtime.events import SkillError

_ALREADY_THERE = 0.004


def require_way_up(track: Track, goal: PlacementGoal) -> None:
    """That the way up which the goal asks for can be told, and kept."""
    if goal.up is None:
        return
    if not track.knows_up:
        message = f"Cannot tell which way up the {track.name} is: it looks the same on several faces."
        raise SkillError(message, unknown=True)
    if (
        track.solid.model.round_axes < 3
        and nearest_stable(track.solid.model, goal.up) @ goal.up < SAME_WAY_UP
    ):
        raise SkillError(f"The {track.name} cannot rest that way up: it would fall over.")


def is_already_there(context: SkillContext, track: Track, goal: PlacementGoal) -> bool:
    place, yaw = goal.place, goal.yaw
    if place == ANYWHERE or (goal.up is not None and not is_up(track.solid, goal.up)):
        return False
    if not confirmed(context, IsAt(obj=track.name, place=place)):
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
    if isinstance(place, Inside | Hung) or (isinstance(place, At) and isinstance(place.where, str)):
        return True
    point = point_of(place, context.belief.objects, context.cell.work_area, track.solid)
    return math.dist(point, track.solid.position[:2]) < _ALREADY_THERE * (2 if isinstance(place, On) else 1)
