"""The gate's connections to the arm's controller and to the gripper's."""

from typing import Any

from control_msgs.action import FollowJointTrajectory

from caprig.robot.model.cell import Cell
from caprig.robot.motion.trajectory import Trajectory
from caprig.robot.ros.actions import Caller
from caprig.robot.ros.goals import GoalHandle
from caprig.robot.ros.messages import gripper_action, gripper_goal, trajectory_goal


class ArmController(Caller):
    def __init__(self, node: Any, cell: Cell) -> None:
        super().__init__(node, FollowJointTrajectory, cell.live.controller)
        self._names = cell.joint_names

    def send(self, trajectory: Trajectory, start: float) -> GoalHandle:
        return self.call(trajectory_goal(trajectory, self._names, start))


class GripperController(Caller):
    def __init__(self, node: Any, cell: Cell) -> None:
        self._driver = cell.live.gripper
        super().__init__(node, gripper_action(self._driver), self._driver.action)

    def send(self, width: float, force: float) -> GoalHandle:
        return self.call(gripper_goal(self._driver, width, force))
