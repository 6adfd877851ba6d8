"""Pushing objects a little apart, where they stand so close that none of them can be grasped."""

import math
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from caprig.monitors.tracking.track import Track
from caprig.robot.geometry.transforms import Array, pointing_down, transform, wrap
from caprig.robot.motion.planner import PlanError
from caprig.robot.objects.footprint import footprint, separation
from caprig.robot.objects.solid import Solid
from caprig.skills.control.contacts import Contact
from caprig.skills.control.looking import all_known, look_until_known
from caprig.skills.control.motion import Motion, move, retreat
from caprig.skills.planning.grasps import can_be_held, grasps
from caprig.skills.planning.obstacles import UP
from caprig.skills.runtime.context import SkillContext

_SPEED = 0.04
_RUN_UP, _ABOVE = 0.008, 0.12
_NEAR, _TALLEST = 0.02, 2.0
"""Only neighbours are pushed, and none that is more than this many times as tall as it is wide."""


@dataclass(frozen=True, eq=False)
class _Push:
    T_base_tool: Array
    stroke: Array
    row: list[Track]


def nudge_apart(context: SkillContext, track: Track, kept: Collection[str]) -> bool:
    """Shift a row of objects, none of them `kept`, so that its far end sticks out. Whether one could be."""
    context.look()
    for push in _pushes(context, track, kept):
        with suppress(PlanError), context.step("nudge", obj=push.row[0].name, count=len(push.row)):
            context.close()
            move(context, Motion(push.T_base_tool, [_ABOVE * UP]))
            _push(context, push)
            return True
    return False


def _push(context: SkillContext, push: _Push) -> None:
    context.belief.note_contact(np.array([track.solid.position for track in push.row]), 2 * _NEAR)
    context.belief_changed()
    for T_base_tool, speed in ((transform(push.stroke) @ push.T_base_tool, _SPEED), (push.T_base_tool, None)):
        move(context, Motion(T_base_tool, contacts=Contact.OBJECTS, speed=speed))
    retreat(context, [_ABOVE * UP])
    look_until_known(context, lambda: all_known(push.row), contacts=Contact.OBJECTS)


def _pushes(context: SkillContext, track: Track, kept: Collection[str]) -> Iterator[_Push]:
    """Those that leave the object where it is come first."""
    outline = footprint(track.solid)
    near = [
        t
        for t in context.belief.standing
        if t is not track and separation(footprint(t.solid), outline) < _NEAR
    ]
    found = (
        _planned(context, first, first.solid.yaw + quarter * math.pi / 2, kept)
        for first in (*near, track)
        for quarter in range(4)
    )
    yield from sorted(filter(None, found), key=lambda push: (track in push.row, len(push.row)))


def _planned(context: SkillContext, first: Track, heading: float, kept: Collection[str]) -> _Push | None:
    gripper, along = context.cell.arm.gripper, np.array([math.cos(heading), math.sin(heading), 0.0])
    travel = 2 * first.solid.reach(along)
    shifted = _row(context, first, along, travel)
    if not all(
        _may_be_pushed(context, track, solid) and track.name not in kept for track, solid in shifted.items()
    ):
        return None
    # The fingers push with their backs, which are narrower than the two side by side.
    start = first.solid.position - along * (first.solid.reach(along) + gripper.finger[1] + _RUN_UP)
    height = max(first.solid.position[2] - 0.005, gripper.tip + 0.004)
    T_base_tool, stroke = (
        transform((*start[:2], height), pointing_down(wrap(heading + math.pi / 2, math.pi))),
        along * (travel + _RUN_UP),
    )
    hand, rest = context.hand, context.obstacles(shifted)
    if not (
        hand.can_come_down(context.obstacles(), T_base_tool, 0.0)
        and hand.can_move(rest, T_base_tool, 0.0, stroke)
    ):
        return None
    *behind, last = shifted.values()
    if any(separation(footprint(last), footprint(other)) < -0.003 for other in (*rest.solids, *behind)):
        return None
    grasp = next(grasps(last, rest.plus(*behind), hand), None)
    if grasp is None or grasp.is_marginal:
        return None
    return _Push(T_base_tool, stroke, list(shifted))


def _row(context: SkillContext, first: Track, along: Array, travel: float) -> dict[Track, Solid]:
    """What a push would move, from first to last, and to where."""
    shifts, steps = {first: travel}, np.linspace(0, travel, 21)
    for track in sorted(context.belief.standing, key=lambda track: float(track.solid.position @ along)):
        for pusher, shift in list(shifts.items()):
            if track is not pusher and (
                track.solid.position - pusher.solid.position
            ) @ along > pusher.solid.reach(along):
                met = (
                    separation(footprint(pusher.solid), footprint(track.solid), np.outer(steps, along[:2]))
                    < 0
                )
                if met.any() and (left := shift - steps[met.argmax()]) > 0:
                    shifts[track] = max(shifts.get(track, 0.0), left)
    return {t: t.solid.at(transform(along * shift) @ t.solid.T_base_solid) for t, shift in shifts.items()}


def _may_be_pushed(context: SkillContext, track: Track, pushed: Solid) -> bool:
    area, solid = context.cell.work_area, track.solid
    return (
        context.belief.objects[track.name].on_table
        and not (solid.rolls or solid.is_container or context.belief.loads(track.name))
        and solid.top < _TALLEST * min(solid.size)
        and can_be_held(solid, context.hand)
        and bool((np.abs(pushed.position[:2] - area.centre) < area.half + _NEAR).all())
    )
