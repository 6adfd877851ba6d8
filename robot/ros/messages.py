"""Between ROS messages and caprig's values. Every number is cast: rclpy corrupts wrong types silently."""

from collections.abc import Sequence
from typing import Any

from builtin_interfaces.msg import Duration, Time
from control_msgs.action import FollowJointTrajectory, GripperCommand
from trajectory_msgs.msg import JointTrajectoryPoint

from caprig.robot.errors import InputError
from caprig.robot.motion.trajectory import Trajectory
from caprig.robot.ros.drivers import GripperDriver
from caprig.robot.ros.gate.admission import Point, TrajectoryGoal
from caprig.robot.ros.gate.requests import GripGoal
from caprig.robot.safety.rules import Refusal


def seconds(stamp: Any) -> float:
    return float(stamp.sec + 1e-9 * stamp.nanosec)


def clock_of(node: Any) -> float:
    return float(node.get_clock().now().nanoseconds * 1e-9)


def stamp_of(time: float, kind: Any = Time) -> Any:
    whole, part = divmod(round(time * 1e9), 10**9)
    return kind(sec=int(whole), nanosec=int(part))


def duration_of(time: float) -> Any:
    return stamp_of(time, Duration)


def trajectory_goal(trajectory: Trajectory, names: Sequence[str], start: float = 0.0) -> Any:
    goal = FollowJointTrajectory.Goal()
    goal.trajectory.header.stamp, goal.trajectory.joint_names = stamp_of(start), list(names)
    columns = (
        values.astype(float).tolist()
        for values in (trajectory.times, trajectory.positions, trajectory.velocities)
    )
    goal.trajectory.points = [
        JointTrajectoryPoint(time_from_start=duration_of(time), positions=positions, velocities=velocities)
        for time, positions, velocities in zip(*columns, strict=True)
    ]
    return goal


def read_trajectory(goal: Any, now: float) -> TrajectoryGoal | Refusal:
    """Accelerations and efforts are left out, so that the controller follows the cubics that were checked."""
    if goal.multi_dof_trajectory.points:
        return Refusal.because("form", "the goal has a multi-DOF trajectory", "Move only the arm's joints.")
    trajectory = goal.trajectory
    points = [Point(seconds(p.time_from_start), p.positions, p.velocities) for p in trajectory.points]
    return TrajectoryGoal(trajectory.joint_names, points, seconds(trajectory.header.stamp) - now)


def gripper_action(driver: GripperDriver) -> Any:
    if driver.type == "GripperCommand":
        return GripperCommand
    try:
        from control_msgs.action import ParallelGripperCommand
    except ImportError as error:
        raise InputError("This control_msgs has no ParallelGripperCommand: it came with Jazzy.") from error
    return ParallelGripperCommand


def gripper_goal(driver: GripperDriver, width: float, force: float) -> Any:
    goal, position = gripper_action(driver).Goal(), driver.position_for(width)
    if driver.type == "GripperCommand":
        goal.command.position, goal.command.max_effort = position, float(force)
    else:
        goal.command.name, goal.command.position, goal.command.effort = (
            [driver.joint],
            [position],
            [float(force)],
        )
    return goal


def read_grip(driver: GripperDriver, goal: Any) -> GripGoal | Refusal:
    command = goal.command
    if driver.type == "GripperCommand":
        return GripGoal(command.position, command.max_effort)
    if len(command.position) != 1 or list(command.name) not in ([], [driver.joint]):
        return Refusal.because(
            "form", "the goal is not for the gripper", f"Give one position, for {driver.joint}."
        )
    return GripGoal(command.position[0], command.effort[0] if command.effort else 0.0)


def gripper_result(driver: GripperDriver, position: float, reached: bool, stalled: bool) -> Any:
    result = gripper_action(driver).Result(reached_goal=bool(reached), stalled=bool(stalled))
    if driver.type == "GripperCommand":
        result.position = float(position)
    else:
        result.state.name, result.state.position = [driver.joint], [float(position)]
    return result
