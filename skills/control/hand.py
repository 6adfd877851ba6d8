"""One try at taking hold of an object, and one at setting it down."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

import numpy as np

from caprig.monitors.tracking.track import Track
from caprig.robot.geometry.transforms import Array, transform
from caprig.robot.motion.planner import PlanError
from caprig.robot.motion.trajectory import Trajectory
from caprig.robot.objects.solid import Solid
from caprig.skills.control.contacts import Contact
from caprig.skills.control.guarded import move_until_touch
from caprig.skills.planning.choices import MOST_OPTIONS, terrain_without
from caprig.skills.planning.grasps import Grasp, half_turned
from caprig.skills.planning.height_map import HeightMap
from caprig.skills.planning.housing import hand_reach, housing_fits
from caprig.skills.planning.leaning import can_come_down
from caprig.skills.planning.placements import RELEASE_SLACK, Placement
from caprig.skills.planning.viewfinder import watching_height
from caprig.skills.runtime.context import SkillContext
from caprig.skills.runtime.events import AlarmError

_HEADROOM = 0.025
_IN_VIEW = 0.11
"""With the tool frame this far above an object, the hand does not hide it."""
_WRIST_ROOM = 0.25
_FEELING_SPEED, _TOUCH = 0.06, 8.0
_BY_FEEL_FROM, _DEEP_ENOUGH, _SAG = 0.003, 0.006, 0.04
_UPRIGHT = 0.96
_WIDTH_ERROR = 0.008


def take(context: SkillContext, track: Track, options: Iterable[Grasp]) -> str | None:
    """Use the first grasp that the arm can reach, and lift. Returns what went wrong, if anything did."""
    problem, terrain = PlanError("no grasp has room"), terrain_without(context, [track])
    is_scan = not track.solid.model.is_exact
    for grasp in islice(options, MOST_OPTIONS):
        for T_base_tool in _least_twist_first(context, grasp.T_base_tool):
            if not housing_fits(context.cell, terrain, T_base_tool):
                continue
            tip = context.cell.arm.gripper.tip
            felt = track.solid.top + tip + _BY_FEEL_FROM - T_base_tool[2, 3] if is_scan else 0.0
            try:
                descent = plan_descent(context, transform((0, 0, felt)) @ T_base_tool, grasp.opening, tip)
                if is_scan:
                    context.routes.unchecked_line(descent.positions[-1], T_base_tool, None)
            except PlanError as error:
                problem = error
                continue
            context.travel(descent.positions[0])
            if abs(context.width - grasp.opening) > 0.001:
                context.open(grasp.opening)
            context.follow(descent)
            if is_scan:
                track.tried_grasps.append(T_base_tool)
                if (
                    _feel_down(context, T_base_tool)
                    and context.T_base_tool[2, 3] > T_base_tool[2, 3] + _DEEP_ENOUGH
                ):
                    back_off(context, grasp.opening)
                    track.disturb()
                    return "the fingers met a part of it that the camera had not seen"
            return _close_and_lift(context, track, grasp)
    raise problem


def set_down(context: SkillContext, spots: Iterable[Placement]) -> None:
    """Use the first spot that the arm can reach, let go, and back off until the camera can see the object."""
    problem = PlanError("no spot has room")
    for spot in islice(_easy_on_the_wrist_first(context, spots), MOST_OPTIONS):
        # An irregular shape may have turned between the pads, and so hang lower than it did.
        felt = _SAG if not spot.solid.model.is_exact else 0.0
        T_above, hanging = (
            transform((0, 0, felt)) @ spot.T_base_tool,
            spot.T_base_tool[2, 3] - spot.solid.bottom,
        )
        try:
            descent = plan_descent(context, T_above, context.width, hanging)
            if felt:
                context.routes.unchecked_line(descent.positions[-1], spot.T_base_tool, None)
        except PlanError as error:
            problem = error
            continue
        context.travel(descent.positions[0])
        context.follow(descent)
        if felt:
            _feel_down(context, spot.T_base_tool)
        let_go(context, spot.solid, spot.is_gentle and not felt)
        return
    raise problem


def let_go(context: SkillContext, solid: Solid, gently: bool) -> None:
    """Of what now stands as `solid`, and rise until the camera can see it."""
    if held := context.belief.held:
        held.tried_grasps.clear()
    context.open(context.width + 2 * RELEASE_SLACK, gently=gently)
    context.rise(solid.top + max(_IN_VIEW, watching_height(context.cell) + _HEADROOM))


def come_down(
    context: SkillContext, poses: Sequence[Array], hanging: float, then: Array | None = None
) -> Array:
    """From above to one of these poses, which it returns. The arm can `then` make that shift in a line."""
    problem, kinematics = PlanError("the hand has no room"), context.routes.kinematics
    middle = kinematics.wrist_middle

    def strain(T: Array) -> float:
        wrist = kinematics.natural_guess(T, context.positions)[-1]
        return float(abs(wrist - middle) + 0.5 * abs(wrist - context.positions[-1]) + 20 * (1 + T[2, 2]))

    for T_base_tool in sorted(poses, key=strain):
        try:
            descent = plan_descent(context, T_base_tool, context.width, hanging)
            if then is not None:
                context.routes.unchecked_line(descent.positions[-1], then @ T_base_tool, None)
        except PlanError as error:
            problem = error
            continue
        context.travel(descent.positions[0])
        context.follow(descent)
        return T_base_tool
    raise problem


def back_off(context: SkillContext, opening: float) -> None:
    """Let go where the hand is, and rise clear."""
    context.open(max(opening, context.width + 2 * RELEASE_SLACK))
    context.rise(context.T_base_tool[2, 3] + _IN_VIEW)


def _feel_down(context: SkillContext, T_base_tool: Array) -> bool:
    """Whether a touch stopped it short."""
    return move_until_touch(
        context, T_base_tool, _FEELING_SPEED, _TOUCH, contacts=Contact.SURFACE | Contact.SLIP
    )


def _close_and_lift(context: SkillContext, track: Track, grasp: Grasp) -> str | None:
    expected = grasp.width if track.solid.shape != "mesh" and grasp.width > 0 else None
    try:
        # An irregular shape that turns between the pads levers the hand off the table.
        context.close(
            grasp.force,
            expected,
            contacts=Contact.SURFACE if not track.solid.model.is_exact else Contact.NONE,
        )
    except AlarmError:
        track.doubt_place_and_size()
        raise
    width, held = context.width, context.belief.held
    if held is not track or (expected and abs(width - expected) > _WIDTH_ERROR):
        back_off(context, grasp.opening)
        track.doubt_place_and_size()
        return f"the fingers closed to {width * 1000:.0f} mm" + (
            f" on the {held.name}" if held else " on nothing"
        )
    context.rise(_clear_height(context, context.T_base_tool, context.T_base_tool[2, 3] - track.solid.bottom))
    return None if context.belief.held is track else "it slipped out of the fingers"


def _easy_on_the_wrist_first(context: SkillContext, spots: Iterable[Placement]) -> Iterator[Placement]:
    """At full stretch, or with its last joint at the limit, the arm may get there and not rise again."""
    kinematics, strained = context.routes.kinematics, []
    for spot in spots:
        wrist = kinematics.natural_guess(spot.T_base_tool, context.positions)[-1]
        has_room = kinematics.lower[-1] + _WRIST_ROOM < wrist < kinematics.upper[-1] - _WRIST_ROOM
        if has_room and (spot.T_base_tool[2, 2] < -_UPRIGHT or can_come_down(kinematics, spot.T_base_tool)):
            yield spot
        else:
            strained.append(spot)
    yield from strained


def _least_twist_first(context: SkillContext, T_base_tool: Array) -> list[Array]:
    kinematics, positions = context.routes.kinematics, context.positions
    middle = kinematics.wrist_middle
    # A wrist near the middle of its range can still turn either way with the object.
    poses = [T_base_tool, half_turned(T_base_tool)]
    wrists = np.array([kinematics.natural_guess(T, positions)[-1] for T in poses])
    return [
        poses[index] for index in np.argsort(np.abs(wrists - middle) + 0.5 * np.abs(wrists - positions[-1]))
    ]


def _clear_height(context: SkillContext, T_base_tool: Array, hanging: float) -> float:
    """The tool height at which something that reaches `hanging` below it passes over the neighbours."""
    held = context.belief.held
    reach = hand_reach(context.cell) + (held.solid.radius if held else 0.0)
    neighbours = HeightMap(track.solid for track in context.belief.standing).around(T_base_tool[:3, 3], reach)
    here = float(T_base_tool[2, 3])
    return float(np.clip(neighbours.highest + hanging + _HEADROOM, here + 0.04, here + 0.2))


def plan_descent(context: SkillContext, T_base_tool: Array, width: float, hanging: float) -> Trajectory:
    """From clear above the pose straight down to it. A wrist camera starts with the place in view."""
    height = _clear_height(context, T_base_tool, hanging)
    if (watching := T_base_tool[2, 3] + watching_height(context.cell) + _HEADROOM) > height:
        with suppress(PlanError):
            return context.routes.rise(T_base_tool, watching, width, context.positions).backwards()
    return context.routes.rise(T_base_tool, height, width, context.positions).backwards()
