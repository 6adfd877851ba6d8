"""A move of the hand as data: where to, from which side, what it expects to touch, and when it ends."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from caprig.robot.geometry.transforms import Array, transform
from caprig.robot.motion.timing import retraced, timed_steadily
from caprig.robot.motion.trajectory import Trajectory
from caprig.skills.control.contacts import Contact
from caprig.skills.control.touch import TouchGuard
from caprig.skills.planning.obstacles import UP
from caprig.skills.runtime.context import SkillContext

_LEAST_RISE = 0.03


@dataclass(frozen=True)
class Touch:
    """Ends a motion where something holds the hand back with about `force` newtons."""

    force: float
    speed: float
    before: float = 0.0
    """How much of an approach is made by feel."""
    beyond: float = 0.0
    """How far past its goal an approach may go on."""


@dataclass(frozen=True, eq=False)
class Motion:
    goal: Array
    """The tool's pose."""
    approach: Sequence[Array] = ()
    """The corners of its way in, as offsets from the goal, nearest first. The arm travels round everything
    to the last. Without any it goes straight from where it is, and only the gate checks the line."""
    contacts: Contact = Contact.NONE
    """Expected on its last straight stretch. What the monitors ignore follows from them."""
    carrying: Contact = Contact.NONE
    """Expected all the way."""
    until: Touch | None = None
    speed: float | None = None
    """Of a straight move, in m/s."""
    opening: float | None = None
    """Of the fingers during the approach, if it is not to stay as it is."""
    pace: float = 1.0
    """The share of the usual speed at which the arm travels."""


def plan_approach(context: SkillContext, motion: Motion, width: float | None = None) -> list[Trajectory]:
    """Its straight legs, up to where touch takes over. Raises PlanError if the arm cannot make them.

    `width` is that of the fingers on a load that they have yet to take.
    """
    routes, way, T_end = context.routes, list(motion.approach), motion.goal
    width = (width or context.width) if motion.opening is None else motion.opening
    if motion.until:
        length = float(np.linalg.norm(way[0]))
        felt = way[0] * min(motion.until.before / length, 1.0 if len(way) > 1 else 0.8)
        way = [corner - felt for corner in way if not np.allclose(corner, felt)]
        T_end = transform(felt) @ motion.goal
    outwards = routes.way_out(T_end, way, width, context.positions)
    legs = [retraced(leg, routes.kinematics) for leg in reversed(outwards)]
    if motion.until:
        routes.check_line(legs[-1].positions[-1], _farthest(motion), width)
    return legs


def move(context: SkillContext, motion: Motion, legs: list[Trajectory] | None = None) -> bool:
    """Make it, with the `legs` of its approach if they are planned. Returns whether a touch ended it."""
    if motion.approach:
        legs = legs or plan_approach(context, motion)
        context.travel(legs[0].positions[0], contacts=motion.carrying, pace=motion.pace)
        if motion.opening is not None and abs(context.width - motion.opening) > 0.001:
            context.open(motion.opening)
        for leg in legs:
            is_last = leg is legs[-1] and not motion.until
            contacts = motion.carrying | (motion.contacts if is_last else Contact.NONE)
            context.follow(context.compliance.steadied(leg) if leg is legs[-1] else leg, contacts)
    elif not motion.until:
        context.follow(
            context.routes.unchecked_line(context.positions, motion.goal, motion.speed), motion.contacts
        )
    if not motion.until:
        return False
    line = context.routes.unchecked_line(context.positions, _farthest(motion), motion.until.speed)
    trajectory = timed_steadily(line, context.cell.arm, context.routes.kinematics, motion.until.speed)
    guard = TouchGuard(context, trajectory, motion.until.force)
    context.follow(trajectory, motion.carrying | motion.contacts, until=guard)
    return guard.touched


def retreat(context: SkillContext, way: Sequence[Array], contacts: Contact = Contact.NONE) -> None:
    """From where the hand is, straight through these offsets, as far as the arm reaches.

    The room to spare was asked for before it came, and it cannot stay.
    """
    for leg in context.routes.way_out(
        context.T_base_tool, way, context.width, context.positions, exactly=True, padding=0.0
    ):
        context.follow(leg, contacts)


def rise(context: SkillContext, height: float) -> None:
    retreat(context, [max(height - context.T_base_tool[2, 3], _LEAST_RISE) * UP])


def _farthest(motion: Motion) -> Array:
    if not (motion.approach and motion.until):
        return motion.goal
    back = motion.approach[0] / np.linalg.norm(motion.approach[0])
    return transform(-motion.until.beyond * back) @ motion.goal
