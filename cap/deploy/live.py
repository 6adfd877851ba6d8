"""A live cell: connecting to it, and looking at its table."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from caprig.cap.deploy.operator import Operator
from caprig.cap.deploy.refusal import NotRunError
from caprig.monitors.temporal.signals import Monitoring
from caprig.robot.errors import InputError
from caprig.robot.model.cell import Cell
from caprig.robot.motion.planner import PlanError
from caprig.robot.objects.parts import Part
from caprig.robot.objects.world_state import WorldState
from caprig.robot.ros.gate_client import GateClient
from caprig.robot.ros.robot import RosRobot
from caprig.robot.ros.sensors import SensorSubscribers
from caprig.robot.safety.gate import GateError
from caprig.skills.control.looking import go_home, survey
from caprig.skills.runtime.context import SkillContext
from caprig.skills.runtime.events import AlarmError, HaltError

_AT_HOME, _OPEN = 0.03, 0.004


class LiveCell:
    def __init__(self, node: Any, cell: Cell, full_size: bool = False) -> None:
        self.cell, self.gate = cell, GateClient(node)
        if parts := self.gate.status.differences(cell):
            raise InputError(
                f"The gate's cell differs from this one in: {', '.join(parts)}. Restart it with this one."
            )
        self.robot = RosRobot(node, cell, SensorSubscribers(node, cell, full_size), self.gate)

    @property
    def is_as_rehearsed(self) -> bool:
        """At home with its gripper open, as every rehearsal starts."""
        state, arm = self.robot.state(), self.cell.arm
        return bool(
            np.abs(state.positions - arm.home).max() < _AT_HOME
            and state.width > arm.gripper.max_width - _OPEN
        )

    def context(self, catalogue: Sequence[Part], monitoring: Monitoring) -> SkillContext:
        return SkillContext(self.robot, self.cell, catalogue, monitoring, lambda _: None)

    def look(self, catalogue: Sequence[Part], monitoring: Monitoring, operator: Operator) -> WorldState:
        """The table as seen from home. If that takes any motion, the operator is asked first."""
        on_wrist = self.cell.camera.on_wrist
        steps = ["open its gripper and go home"] * (not self.is_as_rehearsed) + [
            "look over the table"
        ] * on_wrist
        if steps:
            operator.require_go(f"First the arm will {', then '.join(steps)}.")
        with stops_as_refusals():
            if not steps:
                return self.context(catalogue, monitoring).belief.objects
            with self.gate.one_run():
                if not self.is_as_rehearsed:
                    self.open_gripper()
                    go_home(self.context(catalogue, monitoring))
                survey(context := self.context(catalogue, monitoring))
                seen = context.belief.objects
                go_home(context)
        return seen

    def open_gripper(self) -> None:
        self.robot.move_gripper(self.cell.arm.gripper.max_width, self.cell.arm.gripper.force)


@contextmanager
def stops_as_refusals() -> Iterator[None]:
    """For motions and looks outside a program."""
    try:
        yield
    except PlanError as error:
        raise NotRunError(f"Cannot move the arm: {error}.") from error
    except (GateError, HaltError, AlarmError) as error:
        raise NotRunError(str(error)) from error
