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
from caprig.skills.control.looking import all_known, look_until_known
from caprig.skills.planning.choices import terrain_without
from caprig.skills.planning.grasps import fits_gripper, grasps
from caprig.skills.planning.height_map import HeightMap
from caprig.skills.planning.housing import housing_fits
from caprig.skills.runtime.context import OBJECT_MONITORS, SkillContext

_SPEED = 0.04
_RUN_UP, _ABOVE = 0.008, 0.12
_NEAR, _TALLEST = 0.02, 2.0
"""Only neighbours are pushed, and none that is more than this many times as tall as it is wide."""


@dataclass(frozen=True, eq=False)
class _Push:
    T_base_tool: Array
    stroke: Array
    row: list[Track]


def nudge_apart(rig: SkillContext, track: Track, kept: Collection[str]) -> bool:
    """Shift a row of objects, none of them `kept`, so that its far end sticks out. Whether one could be."""
    rig.look()
    for push in _pushes(rig, track, kept):
        with suppress(PlanError):
            way_down = rig.routes.rise(push.T_base_tool, push.T_base_tool[2, 3] + _ABOVE, 0.0, rig.positions)
            with rig.step("nudge", obj=push.row[0].name):
                rig.travel(way_down.positions[-1])
                rig.close()
                rig.follow(way_down.backwards())
                _push(rig, push)
            return True
    return False


def _push(rig: SkillContext, push: _Push) -> None:
    rig.belief.note_contact(np.array([track.solid.position for track in push.row]), 2 * _NEAR)
    rig.belief_changed()
    for T_base_tool, speed in ((transform(push.stroke) @ push.T_base_tool, _SPEED), (push.T_base_tool, None)):
        rig.follow(rig.routes.unchecked_line(rig.positions, T_base_tool, speed), OBJECT_MONITORS)
    rig.rise(push.T_base_tool[2, 3] + _ABOVE)
    look_until_known(rig, lambda: all_known(push.row), muted=OBJECT_MONITORS)


def _pushes(rig: SkillContext, track: Track, kept: Collection[str]) -> Iterator[_Push]:
    """Those that leave the object where it is come first."""
    outline = footprint(track.solid)
    near = [
        t for t in rig.belief.standing if t is not track and separation(footprint(t.solid), outline) < _NEAR
    ]
    found = (
        _planned(rig, first, first.solid.yaw + quarter * math.pi / 2, kept)
        for first in (*near, track)
        for quarter in range(4)
    )
    yield from sorted(filter(None, found), key=lambda push: (track in push.row, len(push.row)))


def _planned(rig: SkillContext, first: Track, heading: float, kept: Collection[str]) -> _Push | None:
    gripper, along = rig.cell.arm.gripper, np.array([math.cos(heading), math.sin(heading), 0.0])
    travel = 2 * first.solid.reach(along)
    shifted = _row(rig, first, along, travel)
    if not all(
        _may_be_pushed(rig, track, solid) and track.name not in kept for track, solid in shifted.items()
    ):
        return None
    # The fingers push with their backs, which are narrower than the two side by side.
    start = first.solid.position - along * (first.solid.reach(along) + gripper.finger[1] + _RUN_UP)
    height = max(first.solid.position[2] - 0.005, gripper.tip + 0.004)
    T_base_tool, stroke = (
        transform((*start[:2], height), pointing_down(wrap(heading + math.pi / 2, math.pi))),
        along * (travel + _RUN_UP),
    )
    everything, rest = terrain_without(rig, []), terrain_without(rig, list(shifted))
    way = np.outer(np.linspace(0, 1, 8), stroke[:2])
    lowest = max(
        everything.lowest_tool(gripper, T_base_tool, 0.0, way[:1]).max(),
        rest.lowest_tool(gripper, T_base_tool, 0.0, way).max(),
    )
    if lowest > height or not housing_fits(rig.cell, everything, T_base_tool):
        return None
    *behind, last = shifted.values()
    standing = [track.solid for track in rig.belief.standing if track not in shifted]
    after = HeightMap([*standing, *behind, *(box.solid for box in (*rig.cell.fixed, *rig.cell.keep_out))])
    if after.room_round(footprint(last), np.zeros((1, 2)))[0] < -0.003 or not next(
        grasps(last, after, gripper), None
    ):
        return None
    return _Push(T_base_tool, stroke, list(shifted))


def _row(rig: SkillContext, first: Track, along: Array, travel: float) -> dict[Track, Solid]:
    """What a push would move, from first to last, and to where."""
    shifts, steps = {first: travel}, np.linspace(0, travel, 21)
    for track in sorted(rig.belief.standing, key=lambda track: float(track.solid.position @ along)):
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


def _may_be_pushed(rig: SkillContext, track: Track, pushed: Solid) -> bool:
    area, solid = rig.cell.work_area, track.solid
    return (
        rig.belief.objects[track.name].on_table
        and not (solid.rolls or solid.is_container or rig.belief.loads(track.name))
        and solid.top < _TALLEST * min(solid.size)
        and fits_gripper(solid, rig.cell.arm.gripper)
        and bool((np.abs(pushed.position[:2] - area.centre) < area.half + _NEAR).all())
    )
