"""Opening and closing a drawer by its handle."""

import math
from typing import Literal

import numpy as np

from caprig.monitors.conditions.places import Objects
from caprig.monitors.conditions.terms import (
    At,
    Beside,
    Condition,
    DrawerIs,
    Inside,
    IsAt,
    Place,
)
from caprig.monitors.perception.resting import TOUCHING
from caprig.monitors.tracking.drawers import contents, drawer_of
from caprig.monitors.tracking.track import Track
from caprig.robot.geometry.transforms import Array, pointing_down, transform
from caprig.robot.motion.planner import PlanError
from caprig.robot.objects.drawer import BAR, PANEL, Drawer
from caprig.robot.objects.footprint import footprint, separation
from caprig.robot.objects.primitives import Box
from caprig.robot.objects.solid import Solid
from caprig.skills.api.spec import (
    ObjectArgument,
    SkillSpec,
)
from caprig.skills.builtin.pick_and_place import PickAndPlace
from caprig.skills.control.contacts import OBJECT_MONITORS, Contact
from caprig.skills.control.looking import examine, locate
from caprig.skills.control.motion import Motion, move, plan_approach, retreat
from caprig.skills.planning.hand_model import half_turned, hand_parts
from caprig.skills.planning.obstacles import UP
from caprig.skills.planning.pairs import wrist_costs
from caprig.skills.runtime.context import SkillContext
from caprig.skills.runtime.events import AlarmError, SkillError

_ATTEMPTS = 3
_OPENING = BAR + 0.022
_LEAD = 0.003
"""The fingers close this far ahead of the bar, so that an error never presses the drawer on its stop."""
_SHORT, _PAST = 0.008, 0.004
"""A stroke ends this far short of the stop. Closing then goes on past it, which the fingers take up."""
_SPEED, _CREEP = 0.15, 0.04
_GRIP = 15.0
"""In newtons. A drawer that resists with twice as much forces the fingers apart, and counts as jammed."""
_FORCED = 0.006
_ABOVE = 0.09
_ROOM = 0.005


class OpenDrawer(SkillSpec):
    """Pull a drawer out by its handle, first clearing what is in its way. The gripper must be empty."""

    call: Literal["open_drawer"] = "open_drawer"
    obj: ObjectArgument

    def effects(self, objects: Objects) -> list[Condition]:
        return [DrawerIs(test="is_open", obj=self.obj)]

    def run(self, context: SkillContext, pick_place: PickAndPlace) -> None:
        Drawers(context, pick_place).slide(self.obj, opened=True)


class CloseDrawer(SkillSpec):
    """Push a drawer shut by its handle. The gripper must be empty."""

    call: Literal["close_drawer"] = "close_drawer"
    obj: ObjectArgument

    def effects(self, objects: Objects) -> list[Condition]:
        return [DrawerIs(test="is_closed", obj=self.obj)]

    def run(self, context: SkillContext, pick_place: PickAndPlace) -> None:
        Drawers(context, pick_place).slide(self.obj, opened=False)


class Drawers:
    def __init__(self, context: SkillContext, pick_place: PickAndPlace) -> None:
        self._context, self._belief, self._pick_place = context, context.belief, pick_place

    def slide(self, name: str, opened: bool) -> None:
        context, track, verb = self._context, self._belief.track(name), "open" if opened else "close"
        drawer_of(track)
        wanted = DrawerIs(test="is_open" if opened else "is_closed", obj=name)
        locate(context, [track])
        if not self._is_at_end(track, opened) or not (finding := examine(context, wanted)).holds:
            if held := self._belief.held:
                raise SkillError(
                    f"Cannot {verb} the {name} while the gripper holds the {held.name}. Use place() first."
                )
            for _ in range(_ATTEMPTS if context.recovers else 1):
                self._clear_the_way(track, opened)
                try:
                    with context.step("pull" if opened else "push", obj=name):
                        self._stroke(track, opened)
                except PlanError as error:
                    raise SkillError(f"Cannot {verb} the {name}: {error}.") from error
                if (finding := examine(context, wanted)).holds or track.doubt:
                    break
        if not finding.holds:
            raise SkillError(f"Could not {verb} the {name}: {finding.reason}.", unknown=finding.holds is None)

    def open_for(self, name: str | None, place: Place | None = None) -> None:
        """Open the drawers that the object must come out of, or go into."""
        belief = self._belief
        thing = belief.tracks.get(name or "")
        if thing and isinstance(thing.solid, Drawer):
            raise SkillError(f"The {thing.name} cannot be picked up. Use open_drawer() or close_drawer().")
        target = None if place is None or isinstance(place, At | Beside) else place.target
        for track in [track for track in belief.tracks.values() if isinstance(track.solid, Drawer)]:
            drawer = drawer_of(track)
            is_in = thing is not None and thing is not belief.held and drawer.contains(thing.solid)
            stays = is_in and target == track.name
            if thing and stays and belief.judge(IsAt(obj=thing.name, place=Inside(target=track.name))).holds:
                continue
            if is_in or target == track.name:
                if belief.held and belief.presuming(DrawerIs(test="is_open", obj=track.name)).holds is False:
                    raise SkillError(
                        f"The {track.name} is not open, and the gripper holds the {belief.held.name}. "
                        "Use open_drawer() before pick()."
                    )
                if not belief.held and not self._is_at_end(track, True):
                    with self._context.step("open_drawer", obj=track.name):
                        self.slide(track.name, True)

    def _is_at_end(self, track: Track, opened: bool) -> bool:
        drawer = drawer_of(track)
        return drawer.opening > drawer.travel - 2 * _SHORT if opened else drawer.opening < _PAST

    def _clear_the_way(self, track: Track, opened: bool) -> None:
        """Move what the drawer or the hand would strike. What sticks out of it is the program's to move."""
        drawer, belief = drawer_of(track), self._belief
        riders = contents(drawer, belief.standing)
        for rider in () if opened else belief.standing:
            over = rider is not track and separation(footprint(rider.solid), footprint(drawer)) < 0
            solid, roof = rider.solid, drawer.cabinet.top
            if over and solid.bottom < roof - TOUCHING and solid.top > roof - PANEL:
                raise SkillError(f"Cannot close the {track.name}: the {rider.name} sticks out of it.")
        start, end = drawer, drawer.slid_to(drawer.travel if opened else 0.0)
        gripper = self._context.cell.arm.gripper
        hands = (hand_parts(gripper, _on_bar(d), _OPENING) for d in (start, end))
        lanes = [_between(first, last) for first, last in zip(*hands, strict=True)]
        lanes += [_between(start, end), _between(start.handle[0], end.handle[0])] if opened else []
        self._pick_place.reserved.append(drawer.swept(_OPENING))
        try:
            for other in belief.standing:
                if other is not track and other not in riders and any(_meet(other.solid, s) for s in lanes):
                    try:
                        self._pick_place.clear_away(other)
                    except SkillError as error:
                        message = f"The {other.name} is in the way of the {track.name}. {error}"
                        raise SkillError(message, error.unknown) from error
        finally:
            self._pick_place.reserved.pop()

    def _stroke(self, track: Track, opened: bool) -> None:
        context, drawer = self._context, drawer_of(track)
        lead, end = (_LEAD, drawer.travel - _SHORT) if opened else (-_LEAD, _SHORT)
        T_grip = self._descend(track, transform(lead * drawer.outwards) @ _on_bar(drawer), end)

        def slide_to(opening: float, speed: float, contacts: Contact = Contact.NONE) -> None:
            T_base_tool = transform((opening - drawer.opening - lead) * drawer.outwards) @ T_grip
            move(context, Motion(T_base_tool, contacts=contacts, speed=speed))

        jammed = False
        try:
            context.close(min(_GRIP, context.cell.arm.gripper.force), on_width=BAR)
            if self._belief.sliding:
                if opened or drawer.opening + lead > end + _PAST:
                    slide_to(end, _SPEED)
                jammed = context.width > BAR + 2 * _LEAD + _FORCED
                if not opened and not jammed:
                    slide_to(-_PAST, _CREEP, Contact.SLIP)
        except AlarmError as error:
            if error.alarm.monitor not in OBJECT_MONITORS:
                raise
            jammed = error.alarm.monitor == "gripper" and self._belief.sliding is not None
            if not jammed:
                self._let_go(track)
                raise
        self._let_go(track)
        if jammed:
            locate(context, [track])
            raise SkillError(
                f"The {track.name} is jammed {drawer_of(track).opening * 1000:.0f} mm out: "
                f"it forced the fingers apart instead of {'opening' if opened else 'closing'}."
            )

    def _descend(self, track: Track, T_base_tool: Array, end: float) -> Array:
        """Put the open fingers round the bar, with the hand turned so that it can make the whole stroke."""
        context, drawer = self._context, drawer_of(track)
        problem, obstacles = PlanError("the camera has no room beside the handle"), context.obstacles()
        turns = np.array([T_base_tool, half_turned(T_base_tool)])
        for T in turns[np.argsort(wrist_costs(context, turns))]:
            T_end = transform((end - drawer.opening) * drawer.outwards) @ T
            if not context.hand.camera_has_room(obstacles, np.array([T, T_end])):
                continue
            motion = Motion(T, [_ABOVE * UP], opening=_OPENING)
            try:
                legs = plan_approach(context, motion)
                context.routes.unchecked_line(legs[-1].positions[-1], T_end, _SPEED)
            except PlanError as error:
                problem = error
                continue
            move(context, motion, legs)
            return np.asarray(T)
        raise problem

    def _let_go(self, track: Track) -> None:
        context = self._context
        track.disturb()
        context.belief_changed()
        context.open(_OPENING)
        retreat(context, [_ABOVE * UP])


def _on_bar(drawer: Drawer) -> Array:
    """The tool pose at which the fingers close across the bar."""
    return transform(drawer.handle[0].position, pointing_down(drawer.yaw + math.pi / 2))


def _between(first: Solid, last: Solid) -> Solid:
    """The room that a box takes on its way along one of its own axes."""
    x, y, z = first.size + abs(first.to_local(last.position))
    return Solid(Box((x, y, z)), transform((first.position + last.position) / 2, first.rotation))


def _meet(solid: Solid, lane: Solid) -> bool:
    level = solid.top > lane.bottom - _ROOM and solid.bottom < lane.top
    return level and bool(separation(footprint(solid), footprint(lane)) < _ROOM)
