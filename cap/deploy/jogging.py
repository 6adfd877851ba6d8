"""Small gated moves, for trying a cell out."""

from collections.abc import Sequence

from caprig.cap.deploy.live import LiveCell, stops_as_refusals
from caprig.monitors.temporal.signals import Monitoring
from caprig.robot.errors import InputError
from caprig.robot.geometry.transforms import pointing_down, transform, yaw_of
from caprig.robot.objects.parts import Part
from caprig.skills.api.channel import NotFoundError
from caprig.skills.api.requests import Find
from caprig.skills.control.looking import go_home, leave_objects, survey
from caprig.skills.runtime.context import SkillContext
from caprig.skills.runtime.queries import answer

HOVER = 0.05
"""Between the fingertips and the object's top."""


def jog(
    live: LiveCell, move: str, name: str | None, catalogue: Sequence[Part], monitoring: Monitoring
) -> None:
    """The gripper's moves need no calibration. The arm's avoid what is seen, with every monitor on."""
    with stops_as_refusals(), live.gate.one_run():
        if move == "open":
            live.open_gripper()
        elif move == "close":
            live.robot.move_gripper(0.0, live.cell.arm.gripper.force)
        elif move == "home":
            go_home(live.context(catalogue, monitoring))
        else:
            _hover(live.context(catalogue, monitoring), name or "")


def _hover(context: SkillContext, name: str) -> None:
    survey(context)
    try:
        found = answer(
            Find(call="find", name=name, color=None), context.belief.objects, context.cell.work_area
        )
    except (NotFoundError, ValueError) as error:
        raise InputError(str(error)) from error
    solid = context.belief.objects[found["name"]].solid
    leave_objects(context)
    height = solid.top + context.cell.arm.gripper.tip + HOVER
    above = transform((*solid.position[:2], height), pointing_down(yaw_of(context.T_base_tool)))
    context.travel(context.routes.reach(context.gate.state(), above))
