"""One try at taking hold of an object, and one at setting it down."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

import numpy as np

from caprig.monitors.tracking.track import Track
from caprig.robot.geometry.transforms import Array, transform
from caprig.robot.motion.planner import PlanError
from caprig.robot.objects.footprint import CIRCLE
from caprig.robot.objects.solid import Solid
from caprig.skills.control.contacts import Contact
from caprig.skills.control.motion import Motion, Touch, move, plan_approach, retreat
from caprig.skills.control.transfers import Approach, Pickup
from caprig.skills.planning.grasps import grip_force, lean_costs, may_creep, may_swing
from caprig.skills.planning.hand_model import MARGIN
from caprig.skills.planning.obstacles import TABLE, UP, Obstacles, shifted
from caprig.skills.planning.pairs import RELEASE_SLACK, Placement, wrist_costs
from caprig.skills.planning.viewfinder import watching_height
from caprig.skills.planning.ways_out import clear_rise, ways_out
from caprig.skills.runtime.context import SkillContext
from caprig.skills.runtime.events import AlarmError

_MOST_ROUTES = 6
_HEADROOM = 0.025
_IN_VIEW = 0.11
"""With the tool frame this far above an object, the hand does not hide it."""
_MOST_LIFT = 0.25
_DEEP_ENOUGH = _CLOSELY = 2 * MARGIN
_WIDTH_ERROR = 0.008
_EASING = Touch(force=20.0, speed=0.07)


def take(context: SkillContext, track: Track, options: Iterable[Pickup]) -> str | None:
    """Use the first that the arm finds a route to, and lift. Returns what went wrong, if anything did."""
    problem = PlanError("no grasp has room")
    for pickup in islice(options, _MOST_ROUTES):
        try:
            touched = move(context, pickup.approach.motion, pickup.approach.legs)
        except PlanError as error:
            problem = error
            continue
        T_base_tool = pickup.grasp.T_base_tool
        is_stopped = touched and _is_short(context, T_base_tool) and not _feel_past(context, track, pickup)
        if is_stopped or not track.solid.model.is_symmetric:
            track.tried_grasps.append(T_base_tool)
        if is_stopped:
            _back_off(context, pickup)
            track.disturb()
            return "the hand met something before the fingers were round it"
        return _close_and_lift(context, track, pickup)
    raise problem


def look_before_setting_down(context: SkillContext, approach: Approach) -> None:
    """From where the approach begins, at a load that has crept in the fingers on its way there."""
    with suppress(PlanError):
        motion = approach.motion
        context.travel(approach.legs[0].positions[0], contacts=motion.carrying, pace=motion.pace)
        context.look(motion.carrying)


def set_down(context: SkillContext, options: Iterable[tuple[Placement, Approach]]) -> None:
    """Use the first that the arm finds a route to, let go, and back off until the camera can see it."""
    problem = PlanError("no spot has room")
    for placement, approach in islice(options, _MOST_ROUTES):
        try:
            move(context, approach.motion, approach.legs)
        except PlanError as error:
            problem = error
            continue
        let_go(context, placement.is_gentle and approach.motion.pace == 1, approach.motion.until)
        return
    raise problem


def let_go(context: SkillContext, gently: bool, by_feel: Touch | None = None) -> None:
    """What is not let go `gently` may fall against the fingers, so they open as far as they have room."""
    held, T_base_tool, width = context.belief.held, context.T_base_tool, context.width
    others, slack = context.obstacles(), RELEASE_SLACK
    for wider in () if gently else (2 * RELEASE_SLACK, 3 * RELEASE_SLACK):
        if context.hand.gaps(others.plus(TABLE), T_base_tool[None], width + 2 * wider, MARGIN)[0] >= MARGIN:
            slack = wider
    solids = [held.solid] if held else []
    if held:
        held.tried_grasps.clear()
    context.open(width + 2 * slack, gently, Contact.SURFACE if by_feel else Contact.NONE)
    top = max((solid.top for solid in solids), default=T_base_tool[2, 3])
    height = top + max(_IN_VIEW, watching_height(context.cell) + _HEADROOM)
    _leave(context, others.plus(*solids), by_feel, height)


def come_down(context: SkillContext, poses: Sequence[Array], then: Array | None = None) -> Array:
    """From above to one of these poses, which it returns. The arm can `then` make that shift in a line."""
    problem, stacked = PlanError("the hand has no room"), np.array(poses).reshape(-1, 4, 4)
    costs = wrist_costs(context, stacked) + lean_costs(stacked[:, :3, 3], stacked[:, :3, 2])
    for T_base_tool in stacked[np.argsort(costs, kind="stable")]:
        motion = Motion(T_base_tool, [_clear_rise(context, T_base_tool) * UP])
        try:
            legs = plan_approach(context, motion)
            if then is not None:
                context.routes.unchecked_line(legs[-1].positions[-1], then @ T_base_tool, None)
            move(context, motion, legs)
        except PlanError as error:
            problem = error
            continue
        return np.asarray(T_base_tool)
    raise problem


def _clear_rise(context: SkillContext, T_base_tool: Array) -> float:
    payload = context.belief.payload
    load = payload.at(T_base_tool @ payload.T_base_solid) if payload else None
    rise = clear_rise(context.hand, context.obstacles(), T_base_tool, load)
    return max(rise, watching_height(context.cell) + _HEADROOM)


def _is_short(context: SkillContext, T_base_tool: Array) -> bool:
    return bool(np.linalg.norm((context.T_base_tool - T_base_tool)[:3, 3]) > _DEEP_ENOUGH)


def _feel_past(context: SkillContext, track: Track, pickup: Pickup) -> bool:
    """Whether the hand got in after all, a little aside.

    If it has met a neighbour that it was to pass closely, the camera's calibration is off towards it, and
    the object is off by as much.
    """
    motion, T, opening = pickup.approach.motion, pickup.grasp.T_base_tool, pickup.grasp.opening
    hand, others = context.hand, context.obstacles([track])
    pressed = (transform(MARGIN * T[:3, 2]) @ context.T_base_tool)[None]
    now = hand.gaps(others, pressed, opening, _CLOSELY)[0]
    steps = MARGIN * CIRCLE @ T[:3, :2].T
    gaps = hand.gaps(others, shifted(pressed, steps), opening, 2 * _CLOSELY)
    if now >= _CLOSELY or gaps.max() < now + MARGIN / 2:
        return False
    aside = steps[gaps > gaps.max() - MARGIN / 10].mean(axis=0)
    with suppress(PlanError):
        for count in (1, 2):
            for shift in (-MARGIN * T[:3, 2], aside):
                move(context, Motion(transform(shift) @ context.T_base_tool, contacts=motion.contacts))
            goal = transform(count * aside) @ T
            move(context, Motion(goal, contacts=motion.contacts, until=motion.until))
            if not _is_short(context, goal):
                return True
    return False


def _back_off(context: SkillContext, pickup: Pickup) -> None:
    """Let go where the hand is, and leave by the way that it came."""
    motion = pickup.approach.motion
    context.open(max(pickup.grasp.opening, context.width + 2 * RELEASE_SLACK), contacts=Contact.SURFACE)
    retreat(context, _eased(context, motion.approach, motion.until))


def _eased(
    context: SkillContext, way: Sequence[Array], by_feel: Touch | None, contacts: Contact = Contact.NONE
) -> Sequence[Array]:
    """A hand that went in by feel may brush something on its way out. Returns the rest of the way."""
    if by_feel is None:
        return way
    start = context.T_base_tool
    first = way[0] * min(by_feel.before / float(np.linalg.norm(way[0])), 0.6)
    with suppress(PlanError):
        move(
            context,
            Motion(
                transform(first) @ start, contacts=Contact.SURFACE | Contact.SLIP | contacts, until=_EASING
            ),
        )
    return [corner - (context.T_base_tool - start)[:3, 3] for corner in way]


def _close_and_lift(context: SkillContext, track: Track, pickup: Pickup) -> str | None:
    grasp, model = pickup.grasp, track.solid.model
    expected = grasp.width if grasp.width > 0 and not track.is_approximate else None
    force = grip_force(track.solid, context.hand.gripper, grasp.T_base_tool, pickup.turns)
    try:
        # An irregular shape that turns between the pads levers the hand off the table.
        is_free = model.is_symmetric and not pickup.approach.motion.until
        context.close(force, expected, Contact.NONE if is_free else Contact.SURFACE)
    except AlarmError:
        track.doubt_place_and_size()
        raise
    width, held = context.width, context.belief.held
    if held is not track or (expected and abs(width - expected) > _WIDTH_ERROR):
        _back_off(context, pickup)
        track.doubt_place_and_size()
        return f"the fingers closed to {width * 1000:.0f} mm on " + (
            f"the {held.name}" if held else "nothing"
        )
    swings = may_swing(track.solid, grasp.T_base_tool)
    contacts = Contact.SWING if swings else Contact.NONE
    obstacles, tool, height = context.obstacles(), context.T_base_tool[:3, 3], 0.0
    if pickup.turns or may_creep(track.solid, grasp.T_base_tool):
        # It must be able to hang straight down, over whatever is near.
        length = float(np.linalg.norm(track.solid.surface[0] - tool, axis=1).max())
        height = obstacles.highest_near(tool, length) + length + _HEADROOM
    height = min(height, tool[2] + _MOST_LIFT)
    _leave(context, obstacles, pickup.approach.motion.until, height, track.solid, contacts)
    if swings:
        # It is set down as it now hangs.
        context.look(contacts)
    return None if context.belief.held is track else "it slipped out of the fingers"


def _leave(
    context: SkillContext,
    obstacles: Obstacles,
    by_feel: Touch | None,
    height: float,
    load: Solid | None = None,
    contacts: Contact = Contact.NONE,
) -> None:
    """The hand cannot stay where it is. If no way seems free by now, it takes the plainest."""

    def ways() -> Iterator[list[Array]]:
        T_base_tool = context.T_base_tool
        yield from ways_out(context.hand, obstacles, T_base_tool, context.width, load, height)
        yield [_IN_VIEW * (UP if load else -T_base_tool[:3, 2])]

    try:
        retreat(context, _eased(context, next(ways()), by_feel, contacts), contacts)
    except PlanError:
        # It has stopped a little off its plan, and the arm has no room on that way from here.
        for way in ways():
            with suppress(PlanError):
                return retreat(context, way, contacts)
        with suppress(PlanError):
            return context.travel(context.routes.kinematics.home, contacts=contacts)
        raise
