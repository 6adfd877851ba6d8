"""The arm controller's action, its state topic and its parameters."""

from typing import Any

import numpy as np
from control_msgs.action import FollowJointTrajectory
from control_msgs.msg import JointTrajectoryControllerState
from rcl_interfaces.msg import ParameterType, ParameterValue
from rcl_interfaces.srv import GetParameters

from caprig.robot.model.cell import Cell
from caprig.robot.motion.trajectory import Trajectory
from caprig.robot.ros.actions import Order, serve
from caprig.robot.ros.goals import GoalHandle
from caprig.robot.ros.messages import clock_of, seconds, stamp_of
from caprig.robot.ros.preflight import BLENDING
from caprig.sim.drivers.controller import Controller
from caprig.sim.drivers.quirks import Conditions

_Result = FollowJointTrajectory.Result


class ArmServer:
    def __init__(self, node: Any, cell: Cell, controller: Controller, conditions: Conditions) -> None:
        self._node, self._names, self._conditions = node, cell.joint_names, conditions
        self._controller, self._orders = controller, dict[Order, GoalHandle]()
        self._cancelled: set[Order] = set()
        self._server = serve(node, FollowJointTrajectory, cell.live.controller, self._take, self._accepts)
        self._states = node.create_publisher(JointTrajectoryControllerState, cell.live.controller_state, 1)
        node.create_service(GetParameters, cell.live.controller_parameters, self._tell_parameters)
        self.goals = 0
        self.latest_goals: list[tuple[float, float]] = []
        """When each arrived, and how much motion it held from then on."""
        self.most_held = 0.0

    def tick(self) -> None:
        for order, handle in list(self._orders.items()):
            if handle.is_over:
                del self._orders[order]
                self._cancelled.discard(order)
                order.end("aborted" if handle.status == "rejected" else handle.status, self._result(handle))
            elif order.is_cancelled and order not in self._cancelled:
                self._cancelled.add(order)
                self._controller.cancel(self._now())
        if self._conditions.controller_active:
            state = JointTrajectoryControllerState(joint_names=list(self._names))
            state.reference.positions = self._controller.command.tolist()
            state.header.stamp = stamp_of(self._now())
            self._states.publish(state)

    def _result(self, handle: GoalHandle) -> Any:
        if self._conditions.fault == "error":
            return _Result(error_code=_Result.PATH_TOLERANCE_VIOLATED, error_string="the robot has an error")
        if handle.status == "aborted":
            return _Result(error_code=_Result.INVALID_GOAL, error_string="preempted")
        return _Result()

    def _accepts(self, goal: Any) -> bool:
        names, points = goal.trajectory.joint_names, goal.trajectory.points
        return bool(
            points
            and sorted(names) == sorted(self._names)
            and all(len(p.positions) == len(names) and len(p.velocities) in (0, len(names)) for p in points)
            and self._controller.accepts(*self._read(goal), self._now())
        )

    def _read(self, goal: Any) -> tuple[Trajectory, float]:
        message = goal.trajectory
        columns = [list(message.joint_names).index(name) for name in self._names]
        trajectory = Trajectory(
            np.array([seconds(point.time_from_start) for point in message.points]),
            np.array([point.positions for point in message.points])[:, columns],
            np.array([point.velocities or [0.0] * len(columns) for point in message.points])[:, columns],
        )
        return trajectory, seconds(message.header.stamp)

    def _take(self, order: Order) -> None:
        now, (trajectory, start) = self._now(), self._read(order.message)
        self._orders[order] = self._controller.submit(trajectory, start, now)
        motion = max((start or now) + trajectory.moving_time - now, 0.0)
        self.goals, self.latest_goals = self.goals + 1, [*self.latest_goals[-9:], (now, motion)]
        self.most_held = max(self.most_held, motion)

    def _tell_parameters(self, request: Any, response: Any) -> Any:
        blends = ParameterValue(type=ParameterType.PARAMETER_BOOL, bool_value=self._conditions.blends_goals)
        response.values = [blends if name == BLENDING else ParameterValue() for name in request.names]
        return response

    def _now(self) -> float:
        return clock_of(self._node) + self._conditions.clock_skew
