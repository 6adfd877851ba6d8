"""Pushing an object over the table with shut fingers, with a look after every stroke."""

import math
from collections.abc import Iterator
from typing import Literal

import numpy as np

from caprig.monitors.conditions.directions import FREE_SPOT
from caprig.monitors.conditions.places import SPOT_TOLERANCE, Objects, point_of, resolved
from caprig.monitors.conditions.terms import At, Beside, Condition, IsAt, Place, listed
from caprig.monitors.tracking.track import Track
from caprig.robot.geometry.transforms import Array, rotation_z, transform
from caprig.robot.motion.envelopes import outer_corners
from caprig.robot.motion.planner import PlanError
from caprig.robot.objects.footprint import CIRCLE
from caprig.robot.objects.primitives import Box
from caprig.robot.objects.solid import Solid
from caprig.robot.safety.rules import against_target
from caprig.skills.api.spec import (
    ObjectArgument,
    PlaceArgument,
    SkillSpec,
)
from caprig.skills.builtin.carrying import against_itself
from caprig.skills.builtin.pick_and_place import PickAndPlace
from caprig.skills.control.hand import come_down
from caprig.skills.control.looking import confirmed, examine_result, locate
from caprig.skills.control.motion import Motion, Touch, move, rise
from caprig.skills.planning.blockers import Blockers
from caprig.skills.planning.obstacles import shifted
from caprig.skills.planning.strokes import RUN_UP, Stroke, StrokeSearch
from caprig.skills.runtime.context import SkillContext
from caprig.skills.runtime.events import SkillError

_MOST_STROKES, _MOST_CLEARED = 16, 4
_NEAR_ENOUGH = 0.005
_SPEED, _MOST_FORCE = 0.12, 55.0
_CLIMB, _CLIMBING = np.array([0.0, 0.0, 0.4]), 0.03
_FIRST_TOUCH, _MEETING = Touch(force=8.0, speed=0.04), 0.006
_STUCK, _ROOMY = 0.003, 0.03
_IN_VIEW = 0.09


class Push(SkillSpec):
    """Slide an object, such as one too wide to grasp, over the table to an `at` or `beside` place."""

    call: Literal["push"] = "push"
    obj: ObjectArgument
    place: PlaceArgument

    def precondition(self, objects: Objects) -> str | None:
        place = resolved(self.place, objects)
        if not isinstance(place, At | Beside):
            return f"Cannot push the {self.obj} {place}: a push stays on the table. Use at() or beside()."
        return against_itself("push", self.obj, place)

    def effects(self, objects: Objects) -> list[Condition]:
        return [IsAt(obj=self.obj, place=self.place)]

    def run(self, context: SkillContext, pick_place: PickAndPlace) -> None:
        _push(context, pick_place, self.obj, self.place)


def _push(context: SkillContext, pick_place: PickAndPlace, name: str, place: Place) -> None:
    track, wanted = pick_place.ready(name, f"push the {name}"), IsAt(obj=name, place=place)
    if isinstance(place, Beside):
        locate(context, [context.belief.tracks[place.target]])
    if track.solid.rolls:
        raise SkillError(f"Cannot push the {name}: it would roll away.")
    if not (state := context.belief.objects[name]).on_table:
        raise SkillError(
            f"Cannot push the {name}: it is {context.belief.judge.where(state)}, not on the table."
        )
    context.gate.enforce(against_target(context.cell, np.array([[*_point(context, track, place), 0.05]])))
    if not (_is_near(context, track, place) and confirmed(context, wanted)):
        pick_place.forget(track)
        try:
            _push_until_there(context, pick_place, track, wanted)
        except PlanError as error:
            raise SkillError(f"Cannot push the {name} until it is {place}: {error}.") from error
    pick_place.promise(wanted, lambda pick_place: _push(context, pick_place, name, place))


def _push_until_there(context: SkillContext, pick_place: PickAndPlace, track: Track, wanted: IsAt) -> None:
    unreached: list[Array] = []
    for _ in range(_MOST_STROKES):
        if not (strokes := _route(context, pick_place, track, wanted.place, unreached)):
            break
        before = track.solid.position
        try:
            with context.step("stroke", obj=track.name):
                blocked = _make_stroke(context, track, strokes[0])
        except PlanError:
            blocked = False
            unreached += [T[:3, 3] for T in strokes[0].poses]
        locate(context, [track])
        if blocked and math.dist(before, track.solid.position) < _STUCK:
            raise PlanError(f"it does not give way to {_MOST_FORCE:g} N, so it is too heavy or fixed")
        if _is_near(context, track, wanted.place):
            break
    context.open(context.cell.arm.gripper.max_width)
    if not (finding := examine_result(context, wanted)).holds:
        message = f"Pushing did not bring the {track.name} there: {finding.reason}."
        raise SkillError(message, unknown=finding.holds is None)


def _point(context: SkillContext, track: Track, place: Place) -> Array:
    return point_of(place, context.belief.objects, context.cell.work_area, track.solid)


def _is_near(context: SkillContext, track: Track, place: Place) -> bool:
    distance = math.dist(_point(context, track, place), track.solid.position[:2])
    if isinstance(place, At) and isinstance(place.where, str):
        return place.where == FREE_SPOT or distance < SPOT_TOLERANCE - 2 * _NEAR_ENOUGH
    return distance < _NEAR_ENOUGH


def _goals(context: SkillContext, track: Track, place: Place) -> Iterator[Array]:
    """A named spot is wide: the roomiest parts of it will do, towards the middle of the work area."""
    point = _point(context, track, place)
    if not (isinstance(place, At) and isinstance(place.where, str)):
        yield point
        return
    points = np.vstack([point, point + 0.6 * SPOT_TOLERANCE * CIRCLE[::2]])
    room = _room(context, track, points)
    off_centre = np.linalg.norm(points - context.cell.work_area.centre, axis=1)
    yield from points[np.argsort(0.1 * off_centre - room)[:3]]


def _room(context: SkillContext, track: Track, points: Array) -> Array:
    solid, others = track.solid, context.obstacles([track, *context.belief.loads(track.name)])
    poses = shifted(solid.T_base_solid, np.pad(points - solid.position[:2], ((0, 0), (0, 1))))
    return others.gaps(outer_corners(solid.model), poses, _ROOMY)


def _route(
    context: SkillContext, pick_place: PickAndPlace, track: Track, place: Place, unreached: list[Array]
) -> list[Stroke]:
    """Where no route leads round the neighbours, those in the way are moved."""

    def route(without: list[Track], goal: Array) -> list[Stroke] | None:
        test = context.routes.reach_test()

        def reaches(T: Array) -> bool:
            return all(math.dist(T[:3, 3], point) > 2 * RUN_UP for point in unreached) and test(T)

        return StrokeSearch(context.cell, track.solid, context.obstacles(without), reaches).route(goal)

    for _ in range(_MOST_CLEARED + 1):
        goals, riders = list(_goals(context, track, place)), [track, *context.belief.loads(track.name)]
        for goal in goals:
            if (strokes := route(riders, goal)) is not None:
                return strokes
        movable = Blockers(context, pick_place.postconditions, riders).movable_near(
            track.solid, math.inf, track
        )
        movable = [t for t in movable if not (isinstance(place, Beside) and t.name == place.target)]
        # As few as will do: each goes back in turn, and stays if there is still a route.
        strokes = route(riders + movable, goals[0])
        if strokes is None:
            break
        for other in reversed(list(movable)):
            rest = [t for t in movable if t is not other]
            if (found := route(riders + rest, goals[0])) is not None:
                movable, strokes = rest, found
        pick_place.clear_from(movable[0], *_swept(context, track.solid, strokes))
        locate(context, [track])
    others = [t.name for t in context.belief.standing if t not in riders]
    among = f" past {listed(others)}" if 0 < len(others) <= 5 else ""
    raise PlanError(f"no way{among} has room for it and for the hand behind it")


def _swept(context: SkillContext, solid: Solid, strokes: list[Stroke]) -> Iterator[Solid]:
    """The room that the object and the hand need on the way."""
    for stroke in strokes:
        for shift in np.linspace(np.zeros(3), stroke.shift, 2 + int(np.linalg.norm(stroke.shift) / 0.05)):
            yield solid.at(transform(shift) @ solid.T_base_solid)
            yield context.hand.room_round(stroke.poses[0][:3, 3] + shift)
        solid = solid.at(transform(stroke.shift) @ solid.T_base_solid)


def _make_stroke(context: SkillContext, track: Track, stroke: Stroke) -> bool:
    """Returns whether the object held the hand back."""
    length = float(np.linalg.norm(stroke.shift))
    forward, length = stroke.shift / length, length / math.ceil(length / stroke.longest)
    if context.width > 0.002:
        context.close()
    starts = [transform(-RUN_UP * forward) @ T for T in stroke.poses]
    travel = transform((RUN_UP + length) * forward)
    T_start = come_down(context, starts, travel)
    riders = [track, *context.belief.loads(track.name)]
    for rider in riders:
        rider.room = _lane(rider.solid, length * forward)
    _note_pushed(context, riders, np.zeros(3))
    try:
        # An arm that dips under the load holds a rough object down by friction. Climbing frees it.
        T_met = transform((RUN_UP + min(length, _MEETING)) * forward) @ T_start
        if move(context, Motion(T_met, until=_FIRST_TOUCH)):
            _push_on(context, travel @ T_start, forward, climb=_MEETING)
        blocked = _push_on(context, travel @ T_start, forward)
        blocked = blocked and _push_on(context, travel @ T_start, forward, climb=_CLIMBING)
    finally:
        pushed = max(float((context.T_base_tool - T_start)[:3, 3] @ forward) - RUN_UP, 0.0)
        _note_pushed(context, riders, pushed * forward)
    move(context, Motion(transform(-RUN_UP * forward) @ context.T_base_tool))
    rise(context, track.solid.top + _IN_VIEW)
    return blocked


def _lane(solid: Solid, shift: Array) -> Solid:
    """The box that holds it all along a level shift, however it turns."""
    size = 2 * solid.radius + float(np.linalg.norm(shift)), 2 * solid.radius, solid.top - solid.bottom
    return Solid(Box(size), transform(solid.position + shift / 2, rotation_z(math.atan2(shift[1], shift[0]))))


def _push_on(context: SkillContext, T_end: Array, forward: Array, climb: float = 0.0) -> bool:
    """Level as far as `T_end`, or rising for `climb` metres of the way. Returns whether it was held back."""
    left = float((T_end - context.T_base_tool)[:3, 3] @ forward)
    if left < _STUCK / 3:
        return False
    shift, speed = (min(left, climb) * (forward + _CLIMB), _SPEED / 3) if climb else (left * forward, _SPEED)
    return move(context, Motion(transform(shift) @ context.T_base_tool, until=Touch(_MOST_FORCE, speed)))


def _note_pushed(context: SkillContext, tracks: list[Track], shift: Array) -> None:
    context.belief.note_pushed(tracks, shift)
    context.belief_changed()
