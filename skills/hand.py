"""One try at taking hold of an object, and one at setting it down."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from caprig.monitors.conditions import InSlot, Place
from caprig.monitors.places import point_of
from caprig.monitors.track import Track
from caprig.robot.geometry import Array
from caprig.robot.planner import PlanError
from caprig.robot.shapes import Solid
from caprig.robot.trajectory import Trajectory
from caprig.skills.events import AlarmError
from caprig.skills.grasps import Grasp, grasps, half_turned, highest
from caprig.skills.housing import hand_reach, housing_fits
from caprig.skills.leaning import can_come_down, is_far, leaning
from caprig.skills.rig import Rig
from caprig.skills.spots import RELEASE_SLACK, Spot, SpotSearch
from caprig.skills.terrain import Terrain
from caprig.skills.viewfinder import watching_height

_MOST_OPTIONS, _MOST_COMPARED = 12, 4
_HEADROOM = 0.025
_IN_VIEW = 0.11
"""With the tool frame this far above an object, the hand does not hide it."""
_WRIST_ROOM = 0.25
_UPRIGHT = 0.96
_WIDTH_ERROR = 0.008


def terrain_without(rig: Rig, tracks: Sequence[Track]) -> Terrain:
    """Boxes that hang above the hand's way are left to the planner."""
    boxes = [box.solid for box in (*rig.cell.fixed, *rig.cell.keep_out) if box.solid.bottom < 0.1]
    return Terrain([*(track.solid for track in rig.belief.standing if track not in tracks), *boxes])


def grasps_of(rig: Rig, track: Track, without: Track | None = None) -> Iterator[Grasp]:
    """Among the other objects, or as if one of them were gone."""
    terrain = terrain_without(rig, [track, without or track])
    for grasp in grasps(track.solid, terrain, rig.cell.arm.gripper):
        if housing_fits(rig.cell, terrain, grasp.T_base_tool):
            yield grasp
        elif housing_fits(rig.cell, terrain, turned := half_turned(grasp.T_base_tool)):
            yield replace(grasp, T_base_tool=turned)


def grasps_for(rig: Rig, track: Track, place: Place | None, yaw: float | None) -> Iterator[Grasp]:
    """For a slot, those first with which the fingers have room to set it on the tray's floor."""
    if isinstance(place, InSlot):
        usual = list(islice(grasps_of(rig, track), _MOST_COMPARED))
        for grasp in (*usual, *(highest(g, track.solid, rig.cell.arm.gripper) for g in usual)):
            if (spot := next(spot_search(rig, track, grasp).spots(place, yaw), None)) and spot.is_gentle:
                yield grasp
    yield from _for_a_long_reach(rig, track, place, yaw)
    yield from grasps_of(rig, track)


def _for_a_long_reach(rig: Rig, track: Track, place: Place | None, yaw: float | None) -> Iterator[Grasp]:
    """Where the object or its place is out of an upright hand's reach, leaning grasps that reach both."""
    kinematics, solid = rig.routes.kinematics, track.solid
    ends = [point_of(place, rig.belief.objects, rig.cell.work_area, solid)] if place else []
    if solid.is_container or not any(
        is_far(kinematics, np.append(end, solid.top)) for end in (solid.position[:2], *ends)
    ):
        return
    usual = islice(grasps_of(rig, track), _MOST_OPTIONS)
    for grasp in leaning(usual, solid, terrain_without(rig, [track]), rig.cell.arm.gripper):
        if not any(can_come_down(kinematics, T) for T in (grasp.T_base_tool, half_turned(grasp.T_base_tool))):
            continue
        if not place or any(
            can_come_down(kinematics, spot.T_base_tool)
            for spot in spot_search(rig, track, grasp).spots(place, yaw)
        ):
            yield grasp


def spot_search(rig: Rig, track: Track, grasp: Grasp | None = None) -> SpotSearch:
    """For the held object, or for one that would be taken with `grasp`."""
    terrain = terrain_without(rig, [track, *rig.belief.loads(track.name)])
    grasp = grasp or Grasp(rig.T_base_tool, rig.width, rig.width)
    return SpotSearch(rig.cell, rig.belief.objects, terrain, track.solid, grasp)


def take(rig: Rig, track: Track, options: Iterable[Grasp]) -> str | None:
    """Use the first grasp that the arm can reach, and lift. Returns what went wrong, if anything did."""
    problem, terrain = PlanError("no grasp has room"), terrain_without(rig, [track])
    for grasp in islice(options, _MOST_OPTIONS):
        for T_base_tool in _least_twist_first(rig, grasp.T_base_tool):
            if not housing_fits(rig.cell, terrain, T_base_tool):
                continue
            try:
                descent = plan_descent(rig, T_base_tool, grasp.opening, rig.cell.arm.gripper.tip)
            except PlanError as error:
                problem = error
                continue
            rig.travel(descent.positions[0])
            if abs(rig.width - grasp.opening) > 0.001:
                rig.open(grasp.opening)
            rig.follow(descent)
            return _close_and_lift(rig, track, grasp)
    raise problem


def set_down(rig: Rig, spots: Iterable[Spot]) -> None:
    """Use the first spot that the arm can reach, let go, and back off until the camera can see the object."""
    problem = PlanError("no spot has room")
    for spot in islice(_easy_on_the_wrist_first(rig, spots), _MOST_OPTIONS):
        try:
            descent = plan_descent(
                rig, spot.T_base_tool, rig.width, spot.T_base_tool[2, 3] - spot.solid.bottom
            )
        except PlanError as error:
            problem = error
            continue
        rig.travel(descent.positions[0])
        rig.follow(descent)
        let_go(rig, spot.solid, spot.is_gentle)
        return
    raise problem


def let_go(rig: Rig, solid: Solid, gently: bool) -> None:
    """Of what now stands as `solid`, and rise until the camera can see it."""
    rig.open(rig.width + 2 * RELEASE_SLACK, gently=gently)
    rig.rise(solid.top + max(_IN_VIEW, watching_height(rig.cell) + _HEADROOM))


def come_down(rig: Rig, poses: Sequence[Array], hanging: float, then: Array | None = None) -> Array:
    """From above to one of these poses, which it returns. The arm can `then` make that shift in a line."""
    problem, kinematics = PlanError("the hand has no room"), rig.routes.kinematics
    middle = (kinematics.lower[-1] + kinematics.upper[-1]) / 2

    def strain(T: Array) -> float:
        wrist = kinematics.natural_guess(T, rig.positions)[-1]
        return float(abs(wrist - middle) + 0.5 * abs(wrist - rig.positions[-1]) + 20 * (1 + T[2, 2]))

    for T_base_tool in sorted(poses, key=strain):
        try:
            descent = plan_descent(rig, T_base_tool, rig.width, hanging)
            if then is not None:
                rig.routes.unchecked_line(descent.positions[-1], then @ T_base_tool, None)
        except PlanError as error:
            problem = error
            continue
        rig.travel(descent.positions[0])
        rig.follow(descent)
        return T_base_tool
    raise problem


def back_off(rig: Rig, opening: float) -> None:
    """Let go where the hand is, and rise clear."""
    rig.open(max(opening, rig.width + 2 * RELEASE_SLACK))
    rig.rise(rig.T_base_tool[2, 3] + _IN_VIEW)


def _close_and_lift(rig: Rig, track: Track, grasp: Grasp) -> str | None:
    expected = grasp.width if track.solid.shape != "mesh" and grasp.width > 0 else None
    try:
        rig.close(grasp.force, on_width=expected)
    except AlarmError:
        track.doubt_place_and_size()
        raise
    width, held = rig.width, rig.belief.held
    if held is not track or (expected and abs(width - expected) > _WIDTH_ERROR):
        back_off(rig, grasp.opening)
        track.doubt_place_and_size()
        return f"the fingers closed to {width * 1000:.0f} mm" + (
            f" on the {held.name}" if held else " on nothing"
        )
    rig.rise(_clear_height(rig, rig.T_base_tool, rig.T_base_tool[2, 3] - track.solid.bottom))
    return None if rig.belief.held is track else "it slipped out of the fingers"


def _easy_on_the_wrist_first(rig: Rig, spots: Iterable[Spot]) -> Iterator[Spot]:
    """At full stretch, or with the last joint at its limit, the arm may be able to get there and not to rise again."""
    kinematics, strained = rig.routes.kinematics, []
    for spot in spots:
        wrist = kinematics.natural_guess(spot.T_base_tool, rig.positions)[-1]
        has_room = kinematics.lower[-1] + _WRIST_ROOM < wrist < kinematics.upper[-1] - _WRIST_ROOM
        if has_room and (spot.T_base_tool[2, 2] < -_UPRIGHT or can_come_down(kinematics, spot.T_base_tool)):
            yield spot
        else:
            strained.append(spot)
    yield from strained


def _least_twist_first(rig: Rig, T_base_tool: Array) -> list[Array]:
    kinematics, positions = rig.routes.kinematics, rig.positions
    middle = (kinematics.lower[-1] + kinematics.upper[-1]) / 2
    # A wrist near the middle of its range can still turn either way with the object.
    poses = [T_base_tool, half_turned(T_base_tool)]
    wrists = np.array([kinematics.natural_guess(T, positions)[-1] for T in poses])
    return [
        poses[index] for index in np.argsort(np.abs(wrists - middle) + 0.5 * np.abs(wrists - positions[-1]))
    ]


def _clear_height(rig: Rig, T_base_tool: Array, hanging: float) -> float:
    """The tool height at which something that reaches `hanging` below it passes over the neighbours."""
    held = rig.belief.held
    reach = hand_reach(rig.cell) + (held.solid.radius if held else 0.0)
    neighbours = Terrain(track.solid for track in rig.belief.standing).around(T_base_tool[:3, 3], reach)
    here = float(T_base_tool[2, 3])
    return float(np.clip(neighbours.highest + hanging + _HEADROOM, here + 0.04, here + 0.2))


def plan_descent(rig: Rig, T_base_tool: Array, width: float, hanging: float) -> Trajectory:
    """From clear above the pose straight down to it. A wrist camera starts with the place in view."""
    height = _clear_height(rig, T_base_tool, hanging)
    if (watching := T_base_tool[2, 3] + watching_height(rig.cell) + _HEADROOM) > height:
        with suppress(PlanError):
            return rig.routes.rise(T_base_tool, watching, width, rig.positions).backwards()
    return rig.routes.rise(T_base_tool, height, width, rig.positions).backwards()
