"""One try at moving a part with a joint: take a hold, follow the joint's path, and let go."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from caprig.monitors.tracking.belief import EMPTY_WIDTH
from caprig.monitors.tracking.links import Coupling, joint_of, linkage_of, moved_with
from caprig.monitors.tracking.track import Track
from caprig.robot.geometry.transforms import Array, transform
from caprig.robot.motion.planner import PlanError
from caprig.robot.motion.trajectory import Trajectory
from caprig.robot.objects.assembly import swept
from caprig.skills.control.contacts import Contact
from caprig.skills.control.motion import Motion, Touch, move, plan_approach, retreat
from caprig.skills.control.yielding import Cause, ResistanceGuard
from caprig.skills.planning.hand_model import MARGIN
from caprig.skills.planning.holds import KNOB, LEAD_IN, Hold, Stroke, holds
from caprig.skills.planning.obstacles import Obstacles, shifted
from caprig.skills.planning.pairs import wrist_costs
from caprig.skills.planning.ways_out import way_out
from caprig.skills.runtime.context import SkillContext
from caprig.skills.runtime.events import AlarmError

JAM = 45.0
"""The newtons at the hand beyond which a part counts as jammed."""
_AT_THE_STOP, _ASIDE = 25.0, 22.0
_SPEED, _CREEP, _TURN = 0.15, 0.03, 1.2
"""In m/s, and in rad/s."""
_SHORT = 0.006
"""A stroke ends this far from a stop, and goes on by feel if it is to close the part."""
_YIELD, _MOST_YIELDS = 0.002, 12
_LONGEST_TURN, _UNLATCHED, _AJAR = 2.6, 1.3, 0.06
_MOST_TRIED = 60
_FEELING_IN = Touch(force=10.0, speed=0.05, before=0.025)
_WIDTH_ERROR, _DWELL, _BACK = 0.012, 0.3, 0.07
_TOUCHING = Contact.SURFACE | Contact.SLIP


@dataclass(frozen=True, eq=False)
class Plan:
    hold: Hold
    motion: Motion
    legs: list[Trajectory]
    share: float
    """Of the stroke, that the arm can make."""


def stroke_to(link: Track, value: float) -> Stroke:
    change, joint = value - linkage_of(link).value, joint_of(link)
    return Stroke(
        link.solid, joint, float(np.clip(change, -_LONGEST_TURN, _LONGEST_TURN)) if joint.is_hinge else change
    )


def find_holds(context: SkillContext, link: Track, value: float, without: list[Track]) -> list[Hold]:
    """As if the objects `without` were gone."""
    moved, joint = moved_with(link, context.belief.standing), joint_of(link)
    moving, standing = Obstacles(track.solid for track in moved), context.obstacles([*moved, *without])
    found = holds(
        stroke_to(link, value),
        moving,
        standing,
        context.hand,
        value in joint.limits or not joint.share_of(value),
    )
    costs = wrist_costs(context, np.array([hold.T_base_tool for hold in found]).reshape(-1, 4, 4))
    # A wrist that starts near its limit may turn away from it.
    costs = np.minimum(costs, 0.01) + [
        0.05 * sum(_is_like(hold, T) for T in link.tried_grasps)
        + 0.05 * sum(not hold.is_push and abs(hold.T_base_tool[:3, 1] @ y) > 0.95 for y in link.slipped_axes)
        for hold in found
    ]
    return [found[index] for index in np.argsort(costs + [hold.cost for hold in found], kind="stable")]


def _is_like(hold: Hold, T_base_tool: Array) -> bool:
    return bool(np.abs(hold.T_base_tool - T_base_tool)[:3].max() < 0.02)


def plans(context: SkillContext, link: Track, value: float) -> Iterator[Plan]:
    """Those that make the whole stroke, and then the others, furthest first. Raises PlanError after them."""
    stroke, problem, partial = (
        stroke_to(link, value),
        PlanError("the hand has no room for any hold on it"),
        [],
    )
    for hold in islice(_varied(find_holds(context, link, value, [])), _MOST_TRIED):
        try:
            plan = _planned(context, link, stroke, hold)
        except PlanError as error:
            problem = error
            continue
        if plan.share == 1:
            yield plan
        else:
            partial.append(plan)
    yield from sorted(partial, key=lambda plan: -plan.share)
    raise problem


def _varied(found: list[Hold]) -> Iterator[Hold]:
    """The arm would fail alike at holds that are turned alike, so each attitude gets a few tries first."""
    counts: dict[tuple[float, ...], int] = {}
    for hold in found:
        key = (*np.rint(2 * hold.T_base_tool[:3, 1:3]).ravel(), hold.turning, hold.is_push)
        counts[key] = counts.get(key, 0) + 1
        if counts[key] <= 2:
            yield hold


def _planned(context: SkillContext, link: Track, stroke: Stroke, hold: Hold) -> Plan:
    T = hold.T_base_tool
    T_start = shifted(T, -LEAD_IN * hold.is_push * _heading(stroke, T))
    way = way_out(context.hand, context.obstacles(), T_start, hold.opening)
    motion = Motion(T_start, way, opening=hold.opening)
    if not hold.is_push:
        motion = replace(motion, contacts=_TOUCHING, until=_FEELING_IN)
    legs = plan_approach(context, motion)
    poses = stroke.tool_poses(T, hold.turning)
    usable = poses[: round(hold.share * (len(poses) - 1)) + 1]
    moved = moved_with(link, context.belief.standing)
    reached = context.routes.reach_along(legs[-1].positions[-1], usable, hold.width, moved)
    if reached < 2:
        raise PlanError("the arm cannot follow it from any hold")
    return Plan(hold, motion, legs, (reached - 1) / (len(poses) - 1))


def _heading(stroke: Stroke, T_base_tool: Array) -> Array:
    velocity = stroke.velocities(T_base_tool[None, :3, 3])[0]
    return np.asarray(velocity / max(float(np.linalg.norm(velocity)), 1e-9))


def actuate_once(context: SkillContext, link: Track, value: float) -> Cause | None:
    """As far towards the value as one hold takes it. Returns what stopped it early, if anything did."""
    held, aim = _latch_of(link, value) or (link, value)
    for plan in plans(context, held, aim) if held is link else _unlatchings(context, held, aim, link, value):
        with suppress(PlanError):
            move(context, plan.motion, plan.legs)
            break
    held.tried_grasps.append(plan.hold.T_base_tool)
    if held is not link:
        # It may spring ajar as soon as it is unlatched.
        link.disturb()
        link.room, link.touched = swept(link.solid, joint_of(link), linkage_of(link).value), True
    try:
        cause = _Actuation(context, held, plan, aim).run()
        if held is not link and cause != "lost":
            whole = replace(plan, hold=replace(plan.hold, turning=1.0), share=1.0)
            cause = _Actuation(context, link, whole, value).follow()
            # A handle that snaps back would knock the door shut.
            with suppress(PlanError):
                _Actuation(context, held, whole, joint_of(held).rest).follow()
    except AlarmError as error:
        if error.alarm.monitor not in ("stale", "camera", "intruder"):
            _let_go(context, held, plan.hold, True)
        raise
    except PlanError:
        cause = "lost"
    if cause == "lost" and not plan.hold.is_push:
        held.slipped_axes.append(plan.hold.T_base_tool[:3, 1])
    if held is not link:
        link.disturb()
    _let_go(context, held, plan.hold, cause is not None)
    return cause


def _unlatchings(
    context: SkillContext, handle: Track, aim: float, door: Track, value: float
) -> Iterator[Plan]:
    """Holds on the handle. Those from which the arm can swing the door all the way come first."""
    others, moved = [], moved_with(door, context.belief.standing)
    try:
        for plan in (plan for plan in plans(context, handle, aim) if not plan.hold.is_push):
            turn = stroke_to(handle, aim).tool_poses(plan.hold.T_base_tool, plan.hold.turning)
            poses = np.vstack([turn, stroke_to(door, value).tool_poses(turn[-1], 1.0)[1:]])
            reached = context.routes.reach_along(plan.legs[-1].positions[-1], poses, plan.hold.width, moved)
            if reached == len(poses):
                yield plan
            else:
                others.append((reached / len(poses), plan))
    except PlanError:
        yield from (plan for _, plan in sorted(others, key=lambda other: -other[0]))
        raise


def _latch_of(door: Track, value: float) -> tuple[Track, float] | None:
    """The sprung handle of a door that is to leave its frame, and the value at which it is pressed down."""
    linkage, joint = linkage_of(door), joint_of(door)
    if not door.whole or joint.share_of(value) <= joint.share_of(linkage.value):
        return None
    for handle in (door.whole.links[index] for index in linkage.assembly.moved_by(linkage.index)[1:]):
        own = joint_of(handle)
        if own.is_hinge and own.stiffness and own.lever < joint.lever / 2:
            # Once the door is ajar, the handle is only something to hold.
            turn = _UNLATCHED if abs(linkage.value) * joint.lever < _AJAR else _UNLATCHED / 6
            ends = (own.clip(own.rest + sign * turn) for sign in (1, -1))
            strokes = {end: stroke_to(handle, end) for end in ends if abs(end - own.rest) > turn / 4}
            if strokes:
                centre = handle.solid.position[None]
                return handle, min(strokes, key=lambda end: float(strokes[end].velocities(centre)[0, 2]))
    return None


class _Actuation:
    def __init__(self, context: SkillContext, link: Track, plan: Plan, value: float) -> None:
        self._context, self._link, self._hold, self._joint = context, link, plan.hold, joint_of(link)
        stroke, start = stroke_to(link, value), linkage_of(link).value
        self._sign, self._heading = math.copysign(1, stroke.change), _heading(stroke, plan.hold.T_base_tool)
        speed = float(np.linalg.norm(stroke.velocities(plan.hold.T_base_tool[None, :3, 3])))
        self._lever = max(speed, min(self._joint.lever, 0.05))
        self._end = start + plan.share * stroke.change
        is_whole = abs(self._end - value) < 1e-9
        # To open it, the stop need not be met. A short stroke is all within the error of its start.
        is_short = self._joint.travel < 4 * _SHORT and not self._joint.is_hinge
        is_at_a_stop = (
            is_whole and min(abs(value - limit) for limit in self._joint.limits) * self._lever < 2 * _SHORT
        )
        self._presses = is_at_a_stop and (is_short or not self._joint.share_of(value))
        self._short = is_at_a_stop * (
            _SHORT / self._lever
            if self._presses
            else min(_SHORT / self._lever, 0.04 * self._joint.travel / self._joint.lever)
        )

    def run(self) -> Cause | None:
        context, belief, hold = self._context, self._context.belief, self._hold
        if hold.is_push:
            error = belief.objects.error / self._lever
            T_contact = transform(LEAD_IN * self._heading) @ context.T_base_tool
            belief.couple(Coupling(self._link, T_contact, belief.standing, self._sign, error))
        else:
            self._link.touched = True
            context.close(contacts=Contact.SURFACE)
            if context.width < EMPTY_WIDTH or abs(context.width - hold.width) > _WIDTH_ERROR or belief.held:
                return "lost"
            return self.follow()
        return self._stroke()

    def follow(self) -> Cause | None:
        """Once the fingers have it, or something that hangs on it."""
        belief = self._context.belief
        # Each new coupling allows for another slip.
        if not belief.coupling or belief.coupling.link is not self._link:
            belief.couple(Coupling(self._link, self._context.T_base_tool, belief.standing))
        return self._stroke()

    def _stroke(self) -> Cause | None:
        context, hold = self._context, self._hold
        context.belief.feel(context.gate.state())
        context.belief_changed()
        start, end = linkage_of(self._link).value, self._end - self._sign * self._short
        # Shut fingers do not give, so they find out slowly whether it moves at all.
        nudged = start + self._sign * min(_SHORT / self._lever, abs(end - start))
        cause = self._move_to(nudged, _CREEP, JAM) if hold.is_push else None
        cause = cause or self._move_to(end, _SPEED, JAM)
        if cause or not self._presses:
            return cause
        stop = self._joint.limits[self._sign > 0]
        cause = self._move_to(stop + self._sign * _SHORT / self._lever, _CREEP, _AT_THE_STOP)
        if self._joint.springs_back_from(stop):
            context.wait(_DWELL, _TOUCHING)
        return cause if cause == "lost" else None

    def _move_to(self, value: float, speed: float, most: float) -> Cause | None:
        """The joint is never just where it seems, so the hand gives way where it is pressed aside."""
        context, coupling = self._context, self._context.belief.coupling
        yielding: Array = np.zeros(3)
        assert coupling
        for _ in range(_MOST_YIELDS):
            T_base_tool = context.T_base_tool
            change = value - coupling.felt(T_base_tool)
            if self._sign * change * self._lever < MARGIN / 2:
                return None
            stroke = Stroke(self._link.solid, self._joint, change)
            # Past its stop, the hand must not swing on with a part that no longer turns.
            is_rigid = self._joint.clip(value) == value or self._joint.lever < KNOB
            poses = stroke.tool_poses(T_base_tool, self._hold.turning * is_rigid)[1:]
            trajectory = context.routes.unchecked_path(
                context.positions, shifted(poses, _YIELD * yielding), speed
            )
            least = self._joint.is_hinge * abs(change) / (_TURN * speed / _SPEED)
            trajectory = trajectory.slowed(min(trajectory.duration / max(least, 1e-9), 1.0))
            if not context.gate.allows(trajectory):
                return "lost"
            guard = ResistanceGuard(context, trajectory, most, _ASIDE)
            context.follow(trajectory, _TOUCHING, until=guard)
            if not self._hold.is_push and context.width < EMPTY_WIDTH:
                return "lost"
            if guard.cause in ("resisted", "lost") or not (guard.cause or context.compliance.is_soft):
                return guard.cause
            # Pressed back the other way, a stiff arm has given way too far.
            overshot = guard.yielding @ yielding < 0
            yielding = guard.yielding * (np.linalg.norm(yielding) / 2 if overshot else 1.0)
        return "strained" if guard.cause else None


def _let_go(context: SkillContext, link: Track, hold: Hold, is_in_doubt: bool) -> None:
    belief, coupling = context.belief, context.belief.coupling
    belief.couple(None)
    if is_in_doubt or joint_of(link).springs_back_from(linkage_of(link).value):
        link.disturb()
    context.belief_changed()
    if hold.is_push and coupling:
        back = (
            -LEAD_IN
            * coupling.pushing
            * _heading(Stroke(link.solid, joint_of(link), 1.0), context.T_base_tool)
        )
        with suppress(PlanError):
            move(context, Motion(shifted(context.T_base_tool, back), contacts=_TOUCHING, speed=_SPEED))
    else:
        context.open(max(hold.opening, context.width), contacts=Contact.SURFACE)
    T_base_tool = context.T_base_tool
    try:
        way = way_out(context.hand, context.obstacles(), T_base_tool, context.width)
    except PlanError:
        way = [-_BACK * T_base_tool[:3, 2]]
    retreat(context, way, Contact.SURFACE)
