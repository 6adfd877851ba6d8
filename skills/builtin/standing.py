"""Standing a lying object on its end: the hand leans one way to take it, and the other to set it down."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain

import numpy as np

from caprig.monitors.conditions.terms import Upright
from caprig.monitors.tracking.track import Track
from caprig.robot.geometry.transforms import Array, rotation_from_vector, rotation_z, transform
from caprig.robot.motion.planner import PlanError
from caprig.robot.motion.trajectory import Trajectory
from caprig.robot.objects.solid import Solid
from caprig.skills.builtin.pick_and_place import ANYWHERE, PickAndPlace
from caprig.skills.control.contacts import Contact
from caprig.skills.control.guarded import move_until_touch
from caprig.skills.control.hand import let_go, plan_descent, take
from caprig.skills.control.looking import confirmed, examine, locate
from caprig.skills.planning.blockers import Blockers
from caprig.skills.planning.choices import spot_search, terrain_without
from caprig.skills.planning.grasps import Grasp, firm_force, half_turned
from caprig.skills.planning.housing import hand_reach, hand_room
from caprig.skills.planning.placements import Placement
from caprig.skills.runtime.context import SkillContext
from caprig.skills.runtime.events import Checked, SkillError

_LEANS = (math.radians(45), math.radians(33), math.radians(57))
_SLACKS = (0.01, 0.005)
_PALM_GAP = 0.005
_MOST_CLEARED = 4
_JOINT_ROOM = 0.15
"""Nearer to a joint's limit, the arm may get there and not rise again."""
_SLOWER, _SWING_ROOM = 1.7, 0.02
_FEEL_FROM, _FEEL_TO, _FEEL_SPEED, _FEEL_FORCE = 0.012, 0.004, 0.015, 4.0
_UP = np.array([0.0, 0.0, 1.0])


def stand_up(context: SkillContext, pick_place: PickAndPlace, name: str) -> None:
    track, wanted = pick_place.ready(name, f"stand the {name} up", may_hold=True), Upright(obj=name)
    if track.solid.shape not in ("cylinder", "box"):
        raise SkillError(f"Cannot stand the {name} up: only a cylinder or a box has an end to stand on.")
    if context.belief.held is track:
        # The grasp that it has was not made for the turn.
        pick_place.put(name, ANYWHERE)
    if confirmed(context, wanted):
        return
    if not track.knows_up:
        raise SkillError(f"Cannot stand the {name} up: it looks the same on several faces.", unknown=True)
    pick_place.forget(track)
    for _ in range(pick_place.attempts):
        try:
            problem = _take_leaning(context, pick_place, track)
            if problem is None:
                with context.step("turn and set down", obj=name):
                    _turn_and_set_down(context, track)
        except PlanError as error:
            raise SkillError(f"Cannot stand the {name} up: {error}.") from error
        if problem is not None:
            context.emit(Checked(context.gate.now(), f"the gripper holds the {name}", False, problem))
        elif (finding := examine(context, wanted)).holds:
            return
        elif finding.holds is None:
            raise SkillError(f"Cannot tell whether {wanted}: {finding.reason}.", unknown=True)
        else:
            problem = finding.reason
    raise SkillError(f"Could not stand the {name} up in {pick_place.tries}: {problem}.")


def _take_leaning(context: SkillContext, pick_place: PickAndPlace, track: Track) -> str | None:
    locate(context, [track])
    width, most = 2 * track.solid.reach(_across(track.solid)), context.cell.arm.gripper.max_width
    if width + 2 * _SLACKS[-1] > most:
        raise PlanError(f"it is {width * 100:.1f} cm across, and the gripper opens {most * 100:g} cm")
    moved = False
    for _ in range(_MOST_CLEARED + 2):
        if first := next(options := _leaning_grasps(context, track), None):
            with context.step("grasp", obj=track.name):
                return take(context, track, chain([first], options))
        if near := Blockers(context, pick_place.postconditions, []).movable_near(
            track.solid, hand_reach(context.cell) / 2, track
        ):
            pick_place.clear_from(near[0], track.solid, hand_room(context.cell, track.solid.position))
        elif moved:
            break
        else:
            # With an end towards the arm's base, it is easiest to lean over.
            moved, (x, y) = True, track.solid.position[:2]
            pick_place.put(track.name, ANYWHERE, yaw=math.atan2(y, x))
        locate(context, [track])
    raise PlanError("the hand has no room to lean over it")


def _across(solid: Solid) -> Array:
    """The level direction in which the fingers close."""
    across = np.cross(_UP, solid.rotation[:, 2])
    return np.asarray(across / max(float(np.linalg.norm(across)), 1e-9))


def _leaning_grasps(context: SkillContext, track: Track) -> Iterator[Grasp]:
    """The hand leans over the end that will be the top, and grips as near the middle as the palm allows."""
    solid, gripper, terrain = track.solid, context.cell.arm.gripper, terrain_without(context, [track])
    across, kinematics = _across(solid), context.routes.kinematics
    width, axis = 2 * solid.reach(across), np.cross(across, _UP)
    ends = sorted((axis, -axis), key=lambda end: float(end @ solid.position))
    for slack, lean, end in ((s, lean, e) for s in _SLACKS for lean in _LEANS for e in ends):
        back = math.cos(lean) * _UP + math.sin(lean) * end
        along = max((solid.reach(back) + _PALM_GAP - gripper.throat) / math.sin(lean), 0.0)
        T = transform(solid.position + along * end, np.column_stack([np.cross(across, -back), across, -back]))
        opening = min(width + 2 * slack, gripper.max_width)
        lowest = float(terrain.lowest_tool(gripper, T, opening, np.zeros((1, 2)))[0])
        if lowest > T[2, 3] + 0.005 or along > solid.size[2] / 2:
            continue
        T[2, 3] = max(T[2, 3], lowest)
        if any(
            next(kinematics.solutions(t, context.positions), None) is not None for t in (T, half_turned(T))
        ):
            yield Grasp(T, opening, width, firm_force(gripper))


def _turn_and_set_down(context: SkillContext, track: Track) -> None:
    """It may creep in the fingers as it turns, so the turn is slow, and touch finds the table."""
    if (height := track.solid.size[2] + _SWING_ROOM) > context.T_base_tool[2, 3]:
        with suppress(PlanError):
            context.rise(height)
    problem = PlanError("the arm cannot hold it upright over any free spot")
    kinematics = context.routes.kinematics
    for room, spot in (
        (room, spot) for room in (_JOINT_ROOM, 0.0) for spot in _upright_spots(context, track)
    ):
        T_above, T_below = (transform((0, 0, rise)) @ spot.T_base_tool for rise in (_FEEL_FROM, -_FEEL_TO))
        try:
            descent = plan_descent(
                context, T_above, context.width, spot.T_base_tool[2, 3] - spot.solid.bottom
            )
            if (
                np.minimum(descent.positions - kinematics.lower, kinematics.upper - descent.positions).min()
                < room
            ):
                continue
            context.routes.unchecked_line(descent.positions[-1], T_below, None)
            turn = context.routes.free(context.gate.state(), descent.positions[0], None)
        except PlanError as error:
            problem = error
            continue
        for move in turn:
            context.follow(Trajectory(move.times * _SLOWER, move.positions, move.velocities / _SLOWER))
        context.follow(descent)
        # The guard stops at less force than the effort monitor allows for a contact that it expects.
        move_until_touch(context, T_below, _FEEL_SPEED, _FEEL_FORCE, contacts=Contact.SURFACE)
        let_go(context, spot.solid, gently=False)
        return
    raise problem


def _upright_spots(context: SkillContext, track: Track) -> Iterator[Placement]:
    """Near where it lay, at the headings that the arm reaches with the least change of posture."""
    solid, T_base_tool, kinematics = track.solid, context.T_base_tool, context.routes.kinematics
    top = solid.rotation[:, 2] * -np.sign(solid.rotation[:, 2] @ T_base_tool[:3, 2])
    pivot = np.cross(top, _UP)
    righting = rotation_from_vector(pivot / np.linalg.norm(pivot) * math.acos(top[2]))
    search, options = spot_search(context, track), []
    for heading in np.arange(12) * math.pi / 6:
        T_turn = transform(solid.position, rotation_z(heading) @ righting) @ transform(-solid.position)
        stood, T = solid.at(T_turn @ solid.T_base_solid), T_turn @ T_base_tool
        lowered = transform((0, 0, -stood.bottom)) @ T
        if (positions := next(kinematics.solutions(lowered, context.positions), None)) is not None:
            room = np.minimum(positions - kinematics.lower, kinematics.upper - positions).min()
            cost = np.linalg.norm(positions - context.positions) + 15 * max(0.4 - room, 0.0)
            options.append((cost, replace(search, solid=stood, grasp=replace(search.grasp, T_base_tool=T))))
    for _, option in sorted(options, key=lambda pair: pair[0]):
        if spot := option.unturned(ANYWHERE):
            yield spot
