"""The grasps and the spots that the belief leaves to choose from."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from caprig.monitors.conditions.places import point_of
from caprig.monitors.conditions.terms import InSlot, Place
from caprig.monitors.tracking.track import Track
from caprig.skills.planning.grasps import Grasp, grasps, half_turned, highest
from caprig.skills.planning.height_map import HeightMap
from caprig.skills.planning.housing import housing_fits
from caprig.skills.planning.leaning import can_come_down, is_far, leaning
from caprig.skills.planning.placements import PlacementSearch
from caprig.skills.runtime.context import SkillContext

MOST_OPTIONS, _MOST_COMPARED = 12, 4


def terrain_without(context: SkillContext, tracks: Sequence[Track]) -> HeightMap:
    """Boxes that hang above the hand's way are left to the planner."""
    boxes = [box.solid for box in (*context.cell.fixed, *context.cell.keep_out) if box.solid.bottom < 0.1]
    return HeightMap([*(track.solid for track in context.belief.standing if track not in tracks), *boxes])


def grasps_of(context: SkillContext, track: Track, without: Track | None = None) -> Iterator[Grasp]:
    """Among the other objects, or as if one of them were gone."""
    terrain = terrain_without(context, [track, without or track])
    options: Iterable[Grasp] = grasps(track.solid, terrain, context.cell.arm.gripper)
    if track.tried_grasps:
        options = sorted(options, key=lambda grasp: sum(grasp.is_like(T) for T in track.tried_grasps))
    for grasp in options:
        if housing_fits(context.cell, terrain, grasp.T_base_tool):
            yield grasp
        elif housing_fits(context.cell, terrain, turned := half_turned(grasp.T_base_tool)):
            yield replace(grasp, T_base_tool=turned)


def grasps_for(
    context: SkillContext, track: Track, place: Place | None, yaw: float | None
) -> Iterator[Grasp]:
    """For a slot, those first with which the fingers have room to set it on the tray's floor."""
    if isinstance(place, InSlot):
        usual = list(islice(grasps_of(context, track), _MOST_COMPARED))
        for grasp in (*usual, *(highest(g, track.solid, context.cell.arm.gripper) for g in usual)):
            if (spot := next(spot_search(context, track, grasp).spots(place, yaw), None)) and spot.is_gentle:
                yield grasp
    yield from _for_a_long_reach(context, track, place, yaw)
    yield from grasps_of(context, track)


def _for_a_long_reach(
    context: SkillContext, track: Track, place: Place | None, yaw: float | None
) -> Iterator[Grasp]:
    """Where the object or its place is out of an upright hand's reach, leaning grasps that reach both."""
    kinematics, solid = context.routes.kinematics, track.solid
    ends = [point_of(place, context.belief.objects, context.cell.work_area, solid)] if place else []
    if solid.is_container or not any(
        is_far(kinematics, np.append(end, solid.top)) for end in (solid.position[:2], *ends)
    ):
        return
    usual = islice(grasps_of(context, track), MOST_OPTIONS)
    for grasp in leaning(usual, solid, terrain_without(context, [track]), context.cell.arm.gripper):
        if not any(can_come_down(kinematics, T) for T in (grasp.T_base_tool, half_turned(grasp.T_base_tool))):
            continue
        if not place or any(
            can_come_down(kinematics, spot.T_base_tool)
            for spot in spot_search(context, track, grasp).spots(place, yaw)
        ):
            yield grasp


def spot_search(context: SkillContext, track: Track, grasp: Grasp | None = None) -> PlacementSearch:
    """For the held object, or for one that would be taken with `grasp`."""
    terrain = terrain_without(context, [track, *context.belief.loads(track.name)])
    grasp = grasp or Grasp(context.T_base_tool, context.width, context.width)
    return PlacementSearch(context.cell, context.belief.objects, terrain, track.solid, grasp)
