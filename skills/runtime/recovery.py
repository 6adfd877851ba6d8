"""What follows an alarm: look again; redo the step; redo earlier steps that were undone; stop and report."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from caprig.monitors.conditions.findings import Finding
from caprig.monitors.conditions.terms import At, Condition, Holding, Inside, IsAt, LinedUp, On, Stacked
from caprig.monitors.perception.resting import TOUCHING
from caprig.monitors.temporal.signals import Alarm
from caprig.robot.geometry.transforms import Array
from caprig.skills.api import requests as r
from caprig.skills.api.channel import Json
from caprig.skills.api.spec import SkillSpec
from caprig.skills.builtin.pick_and_place import PickAndPlace
from caprig.skills.builtin.toppling import stand_again, standing_on_end
from caprig.skills.control.contacts import OBJECT_MONITORS, Contact
from caprig.skills.control.looking import all_known, leave_objects, look_until_known
from caprig.skills.runtime.context import SkillContext
from caprig.skills.runtime.events import AlarmError, MonitorError, SkillError
from caprig.skills.runtime.parsing import Action

PER_STEP, PER_PROGRAM = 3, 10
_LANDING = 0.4
_AFTERMATH = Contact.OBJECTS | Contact.SURFACE
_NEAR_TARGET = 0.08


@dataclass(frozen=True)
class _Start:
    positions: Array
    held: str | None
    grip_height: float
    """Of the tool frame above the held object's centre."""


class Recovery:
    def __init__(self, context: SkillContext, pick_place: PickAndPlace) -> None:
        self._context, self._pick_place = context, pick_place
        self._spent = 0
        self._undone: list[IsAt] = []
        self._stood: set[str] = set()
        """What stood on an end when the step began."""

    def perform(self, action: Action, carry_out: Callable[[Action], Json]) -> Json:
        context = self._context
        held, payload = context.belief.held, context.belief.payload
        start = _Start(
            context.positions, held.name if held else None, float(payload.position[2]) if payload else 0.0
        )
        context.shifted.clear()
        self._stood = standing_on_end(context)
        try:
            return carry_out(action)
        except AlarmError as error:
            alarm = error.alarm
        if isinstance(action, SkillSpec):
            action = action.resumed(start.held)
        for _ in range(PER_STEP):
            self._spent += 1
            if self._spent > PER_PROGRAM:
                break
            try:
                self._look_again(alarm, action)
                return self._redo(action, start, carry_out)
            except AlarmError as error:
                alarm = error.alarm
            except SkillError as error:
                raise MonitorError(f"{alarm} Recovery failed: {error}", error.unknown) from error
        _refuse_unless_about_objects(alarm)
        raise MonitorError(f"{alarm} The arm has stopped, having recovered as often as it may.")

    def _look_again(self, alarm: Alarm, action: Action) -> None:
        """Raises MonitorError if the arm must not go on."""
        context, belief = self._context, self._context.belief
        blocked = alarm.monitor in ("effort", "tracking") and isinstance(action, SkillSpec)
        if not blocked:
            _refuse_unless_about_objects(alarm)
        before = {name: track.solid for name, track in belief.tracks.items()}
        if alarm.subject:
            belief.tracks[alarm.subject].disturb()
        with context.step("look again"):
            context.wait(_LANDING, contacts=_AFTERMATH)
            context.look(contacts=_AFTERMATH)
            # Only an object that is seen to have moved under the hand explains a blocked arm.
            tool = context.T_base_tool[None, :3, 3]
            if blocked and not any(
                t.solid.distance(tool)[0] < _NEAR_TARGET
                for t in belief.tracks.values()
                if t.name in context.shifted
            ):
                raise stopped_by(alarm)
            context.shifted |= {alarm.subject} if alarm.subject else set()
            if isinstance(action, r.Move) and action.call == "move_straight":
                for name in sorted(context.shifted & before.keys() & belief.tracks.keys()):
                    was, now = before[name].position, belief.tracks[name].solid.position
                    near = math.dist(was[:2], action.target.position[:2]) < _NEAR_TARGET
                    if (
                        near
                        and math.dist(was, now) > TOUCHING
                        and alarm.monitor not in ("gripper", "payload")
                    ):
                        raise MonitorError(f"{alarm} The program was heading for where the {name} had been.")
            if isinstance(action, SkillSpec):
                leave_objects(context)
            look_until_known(
                context,
                self._all_found,
                come_back=not isinstance(action, SkillSpec),
                contacts=Contact.OBJECTS,
            )
        self._note_undone()

    def _all_found(self) -> Finding:
        context = self._context
        return all_known(
            t
            for t in context.belief.tracks.values()
            if t.name in context.shifted and t not in context.belief.carried
        )

    def _note_undone(self) -> None:
        """Promises that no longer hold through no act of the program, and those built on them."""
        upset = set(self._context.shifted)
        for promise in self._pick_place.postconditions.values():
            if promise in self._undone or not {promise.obj, _target(promise)} & upset:
                continue
            on_undone = isinstance(promise.place, On) and _target(promise) in {p.obj for p in self._undone}
            if on_undone or not self._context.belief.as_seen(promise).holds:
                self._undone.append(promise)
                upset.add(promise.obj)

    def _redo(self, action: Action, start: _Start, carry_out: Callable[[Action], Json]) -> Json:
        context = self._context
        skill = action if isinstance(action, SkillSpec) else None
        effects, load = (skill.effects(context.belief.objects), skill.load) if skill else ([], None)
        deliveries = [effect for effect in effects if isinstance(effect, IsAt) and effect.obj == load]
        finish_first = any(_target(one) not in {p.obj for p in self._undone} for one in deliveries)
        if deliveries:
            self._undone = [promise for promise in self._undone if promise.obj != load]
        held, wanted = context.belief.held, load or start.held
        if held and self._undone and held.name == self._undone[0].obj:
            finish_first = False
        elif held and held.name != wanted:
            self._pick_place.clear_away(held)
        detour = bool(self._undone)
        if not finish_first:
            self._redo_earlier_steps()
        if not isinstance(action, SkillSpec):
            if start.held and context.belief.held is None:
                detour = True
                with context.step("redo earlier", obj=start.held, place="in the gripper"):
                    self._pick_place.pick_again(start.held, start.grip_height)
            if detour:
                context.travel(start.positions)
        with context.step("redo"):
            needed = {name for effect in effects for name in _needed_standing(effect)}
            needed -= {load} if skill and skill.turns_its_load else set()
            stand_again(context, self._pick_place, self._stood & needed)
            result = carry_out(action)
        self._redo_earlier_steps()
        return result

    def _redo_earlier_steps(self) -> None:
        if self._undone and (held := self._context.belief.held) and held.name != self._undone[0].obj:
            self._pick_place.clear_away(held)
        while self._undone:
            promise = self._undone[0]
            with self._context.step("redo earlier", obj=promise.obj, place=promise.place):
                stand_again(self._context, self._pick_place, self._stood & _needed_standing(promise))
                self._pick_place.keep(promise)
            self._undone.pop(0)


def stopped_by(alarm: Alarm) -> MonitorError:
    """After a fault of the sensors, nothing is known about the scene."""
    return MonitorError(f"{alarm} The arm has stopped.", unknown=alarm.monitor in ("stale", "camera"))


def _refuse_unless_about_objects(alarm: Alarm) -> None:
    if alarm.monitor not in OBJECT_MONITORS:
        raise stopped_by(alarm)


def _needed_standing(effect: Condition) -> set[str]:
    """What is moved or built on to make it so. In a container, an object may as well lie."""
    match effect:
        case IsAt(place=Inside()):
            return set()
        case IsAt(place=On(target=base)):
            return {effect.obj, base}
        case Stacked() | LinedUp():
            return set(effect.objs)
        case IsAt() | Holding():
            return {effect.obj}
    return set()


def _target(effect: IsAt) -> str | None:
    return None if isinstance(effect.place, At) else effect.place.target
