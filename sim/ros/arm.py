"""The arm controller's action, with its checks on a goal and its faults."""

from typing import Any

import numpy as np
from control_msgs.action import FollowJointTrajectory

from caprig.robot.geometry.transforms import Array
from caprig.robot.model.cell import Cell
from caprig.robot.motion.trajectory import Trajectory
from caprig.robot.ros.actions import Order, serve
from caprig.robot.ros.messages import clock_of, seconds
from caprig.sim.ros.controller import Command, Controller
from caprig.sim.ros.quirks import Conditions, Quirks

_Result = FollowJointTrajectory.Result
_EPSILON = float(np.finfo(np.float32).eps)


class ArmServer:
    def __init__(
        self, node: Any, cell: Cell, quirks: Quirks, conditions: Conditions, positions: Array
    ) -> None:
        self._node, self._names, self._quirks, self._conditions = node, cell.joint_names, quirks, conditions
        self.controller = Controller(positions)
        self._order: Order | None = None
        self._command: Command | None = None
        self._server = serve(node, FollowJointTrajectory, cell.live.controller, self._take, self._accepts)
        self.goals = 0
        self.latest_goals: list[tuple[float, float]] = []
        """When each arrived, and how long its motion was."""
        self.most_held = 0.0
        """The most motion that it has had before it, in seconds."""

    def tick(self) -> None:
        self.controller.slider, fault = self._conditions.speed_slider / 100, self._conditions.fault
        if (order := self._order) is None or self._command is None:
            return
        if order.is_cancelled:
            self._hold()
            self._end("cancelled", _Result())
        elif fault == "error":
            self._hold()
            failure = _Result(
                error_code=_Result.PATH_TOLERANCE_VIOLATED, error_string="the robot has an error"
            )
            self._end("cancelled" if self._quirks.errors_as_cancelled else "aborted", failure)
        elif self._command.is_done:
            self._end("succeeded", _Result())

    def _accepts(self, goal: Any) -> bool:
        names, points = goal.trajectory.joint_names, goal.trajectory.points
        if self._conditions.fault == "reject" or sorted(names) != sorted(self._names) or not points:
            return False
        times, start = (
            [seconds(point.time_from_start) for point in points],
            seconds(goal.trajectory.header.stamp),
        )
        return bool(
            all(len(p.positions) == len(names) and len(p.velocities) in (0, len(names)) for p in points)
            and (np.diff(times) > 0).all()
            and all(abs(velocity) <= _EPSILON for velocity in points[-1].velocities)
            and not 0 < start < self._now() - times[-1]
        )

    def _take(self, order: Order) -> None:
        now, message = self._now(), order.message.trajectory
        columns = [list(message.joint_names).index(name) for name in self._names]
        trajectory = Trajectory(
            np.array([seconds(point.time_from_start) for point in message.points]),
            np.array([point.positions for point in message.points])[:, columns],
            np.array([point.velocities or [0.0] * len(columns) for point in message.points])[:, columns],
        )
        self._end("aborted", _Result(error_code=_Result.INVALID_GOAL, error_string="preempted"))
        self._order, self._command = order, Command(now, seconds(message.header.stamp), trajectory)
        motion = trajectory.moving_time
        self.goals, self.latest_goals = self.goals + 1, [*self.latest_goals[-9:], (now, motion)]
        self.most_held = max(self.most_held, motion / max(self.controller.slider, 0.01))
        if self._conditions.fault != "hang":
            self.controller.take(self._command)
        if self._conditions.fault == "early-success":
            self._end("succeeded", _Result())

    def _hold(self) -> None:
        self.controller.take(Command(self._now(), 0.0, None))

    def _end(self, status: Any, result: Any) -> None:
        if self._order:
            self._order.end(status, result)
        self._order = None

    def _now(self) -> float:
        return clock_of(self._node) + self._conditions.clock_skew
