"""The low-level moves that a program makes itself."""

import numpy as np

from caprig.robot.geometry.transforms import (
    Array,
    pointing_down,
    rotation_from_quaternion,
    rotation_z,
    transform,
    yaw_of,
)
from caprig.robot.motion.planner import PlanError
from caprig.robot.safety.rules import against_speed, against_target
from caprig.skills.api.requests import Move, Target
from caprig.skills.control import motion
from caprig.skills.control.contacts import Contact
from caprig.skills.runtime.context import SkillContext

_TOUCH = 0.004
"""A target may be this far into contact from above, as when an object is set down by hand."""
_LAST_STRETCH = 0.04


def move_to(context: SkillContext, move: Move) -> None:
    T_base_tool, state = _admitted(context, move), context.gate.state()
    try:
        goal = context.routes.reach(state, T_base_tool)
    except PlanError as blocked:
        try:
            context.routes.reach(state, transform((0, 0, _TOUCH + 0.002)) @ T_base_tool)
            goal = context.routes.reach(state, transform((0, 0, _LAST_STRETCH)) @ T_base_tool)
        except PlanError:
            raise blocked from None
        context.travel(goal, move.speed)
        _touching(context, T_base_tool, move.speed)
    else:
        context.travel(goal, move.speed)


def move_straight(context: SkillContext, move: Move) -> None:
    _touching(context, _admitted(context, move), move.speed)


def tool_pose(target: Target) -> Array:
    return transform(target.position, rotation_from_quaternion(target.quaternion or (1, 0, 0, 0)))


def _touching(context: SkillContext, T_base_tool: Array, speed: float | None) -> None:
    path = np.linspace(context.T_base_tool[:3, 3], T_base_tool[:3, 3], 40)
    held = context.belief.held
    context.belief.note_contact(path, context.hand.reach + (held.solid.radius if held else 0.0))
    context.belief_changed()
    motion.move(context, motion.Motion(T_base_tool, contacts=Contact.BEARING, speed=speed))


def _admitted(context: SkillContext, move: Move) -> Array:
    """The target as a pose. Without a quaternion or a yaw, the hand keeps its present yaw."""
    T_base_tool = tool_pose(move.target)
    context.gate.enforce(
        against_target(context.cell, T_base_tool[None, :3, 3]) or against_speed(context.cell, move.speed or 0)
    )
    if move.target.quaternion is None:
        T_base_tool[:3, :3] = pointing_down(yaw_of(context.T_base_tool) if move.yaw is None else move.yaw)
    elif move.yaw is not None:
        T_base_tool[:3, :3] = rotation_z(move.yaw - yaw_of(T_base_tool)) @ T_base_tool[:3, :3]
    return T_base_tool
