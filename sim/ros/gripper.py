"""The gripper's action, as each vendor's driver answers it."""

from typing import Any

import numpy as np

from caprig.robot.model.cell import Cell
from caprig.robot.ros.actions import Order, serve
from caprig.robot.ros.gate.requests import GripGoal
from caprig.robot.ros.messages import gripper_action, gripper_result, read_grip
from caprig.sim.ros.quirks import Conditions, Quirks
from caprig.sim.world import TICK, World

_THERE, _STOPPED, _SQUEEZED = 0.0005, 0.00005, 0.007
_PATIENCE = 5
_LIMP = 0.01


class GripperServer:
    def __init__(self, node: Any, cell: Cell, quirks: Quirks, conditions: Conditions, world: World) -> None:
        self._driver, self._gripper, self._quirks, self._world = (
            cell.live.gripper,
            cell.arm.gripper,
            quirks,
            world,
        )
        self._conditions = conditions
        self._order: Order | None = None
        self._aim = self._target = self._last = world.state().width
        self._force, self._still = self._gripper.force, 0
        self._server = serve(
            node, gripper_action(self._driver), self._driver.action, self._take, self._accepts
        )

    def tick(self) -> None:
        if self._order is None:
            return
        width, stride = self._world.state().width, self._gripper.speed * TICK
        self._still, self._last = (self._still + 1) * (abs(width - self._last) < _STOPPED), width
        if self._order.is_cancelled or self._conditions.fault == "error":
            self._world.aim_fingers(width, self._force)
            self._end(
                "cancelled" if self._order.is_cancelled or self._quirks.errors_as_cancelled else "aborted"
            )
            return
        self._aim += float(np.clip(self._target - self._aim, -stride, stride))
        self._world.aim_fingers(self._aim, self._force)
        if self._still < _PATIENCE or (self._aim != self._target and abs(self._aim - width) < _SQUEEZED):
            return
        off, tolerance = abs(width - self._target), self._driver.grasp_tolerance
        if tolerance and off > tolerance:
            # The worst that a failed grasp can mean: the fingers stop pressing.
            self._world.aim_fingers(width, _LIMP)
            self._end("aborted")
        else:
            # Fingers that have stalled on something keep up their force.
            self._world.aim_fingers(0.0 if width > self._target + _THERE else self._target, self._force)
            self._end("succeeded", reached=off <= (tolerance or _THERE))

    def _accepts(self, goal: Any) -> bool:
        return self._conditions.fault != "reject" and isinstance(read_grip(self._driver, goal), GripGoal)

    def _take(self, order: Order) -> None:
        self._end("aborted")
        goal = read_grip(self._driver, order.message)
        assert isinstance(goal, GripGoal)
        self._order, self._aim, self._still = order, self._world.state().width, 0
        self._target = min(self._driver.width_at(goal.position), self._gripper.max_width)
        self._force = goal.force or self._gripper.force

    def _end(self, status: Any, reached: bool = False) -> None:
        if self._order:
            width = self._world.state().width
            position = width if self._quirks.result_is_width else self._driver.position_for(width)
            stalled = status == "succeeded" and not reached and self._quirks.reports_stall
            self._order.end(status, gripper_result(self._driver, position, reached, stalled))
        self._order = None
