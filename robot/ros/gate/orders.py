"""Clients' action goals as the gate's requests. A refused goal is accepted and aborted, so as to say why."""

from control_msgs.action import FollowJointTrajectory

from caprig.robot.interface import State
from caprig.robot.model.cell import Cell
from caprig.robot.ros.actions import Order
from caprig.robot.ros.drivers import GripperDriver
from caprig.robot.ros.gate.requests import Outcome
from caprig.robot.ros.goals import Status
from caprig.robot.ros.messages import duration_of, gripper_result, read_grip, read_trajectory, stamp_of
from caprig.robot.ros.readings import JointReadings
from caprig.robot.safety.rules import Refusal

_STATUS: dict[Outcome, Status] = {
    "succeeded": "succeeded",
    "stalled": "succeeded",
    "cancelled": "cancelled",
    "blocked": "aborted",
    "refused": "aborted",
    "stopped": "aborted",
}
_FEEDBACK_PERIOD = 0.015


class _Ordered:
    def __init__(self, order: Order) -> None:
        self._order, self.id = order, order.id

    @property
    def is_cancelled(self) -> bool:
        return self._order.is_cancelled


class ArmOrder(_Ordered):
    def __init__(self, order: Order, cell: Cell, now: float) -> None:
        super().__init__(order)
        self.goal, self._names, self._reported = read_trajectory(order.message, now), cell.joint_names, 0.0

    def report(self, commanded: float, reached: float, state: State) -> None:
        if state.time - self._reported < _FEEDBACK_PERIOD:
            return
        feedback, self._reported = FollowJointTrajectory.Feedback(joint_names=list(self._names)), state.time
        feedback.header.stamp, feedback.actual.time_from_start = stamp_of(state.time), duration_of(reached)
        feedback.desired.time_from_start = duration_of(commanded)
        feedback.actual.positions, feedback.actual.velocities = (
            state.positions.tolist(),
            state.velocities.tolist(),
        )
        self._order.feed_back(feedback)

    def finish(self, outcome: Outcome, refusal: Refusal | None) -> None:
        result = FollowJointTrajectory.Result(error_string=str(refusal or ""))
        if refusal:
            codes = {"refused": result.INVALID_GOAL, "blocked": result.GOAL_TOLERANCE_VIOLATED}
            result.error_code = codes.get(outcome, result.PATH_TOLERANCE_VIOLATED)
        self._order.end(_STATUS[outcome], result)


class GripOrder(_Ordered):
    def __init__(self, order: Order, driver: GripperDriver, readings: JointReadings) -> None:
        super().__init__(order)
        self.goal, self._driver, self._readings = read_grip(driver, order.message), driver, readings

    def report(self, commanded: float, reached: float, state: State) -> None:
        """The fingers' position is in the joint states."""

    def finish(self, outcome: Outcome, refusal: Refusal | None) -> None:
        position = self._driver.position_for(self._readings.width)
        result = gripper_result(self._driver, position, outcome == "succeeded", outcome == "stalled")
        self._order.end(_STATUS[outcome], result)
