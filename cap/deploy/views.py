"""Collecting views of the calibration board from a live cell."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from caprig.cap.deploy.live import LiveCell, stops_as_refusals
from caprig.monitors.calibration.board import find_board
from caprig.monitors.calibration.poses import proposed_poses
from caprig.robot.errors import InputError
from caprig.robot.geometry.camera import Frame
from caprig.robot.geometry.transforms import Array
from caprig.robot.model.cell import Cell
from caprig.robot.motion.kinematics import Kinematics
from caprig.robot.motion.planner import PlanError, Planner
from caprig.robot.ros.messages import clock_of
from caprig.robot.ros.sensors import SensorSubscribers, spin_until

View = tuple[Frame, Array]
_SETTLING, _PATIENCE = 0.3, 5.0
_SPEED = 0.1


def still_view(node: Any, sensors: SensorSubscribers, cell: Cell, camera: int) -> View:
    """A frame that was taken after the arm came to rest, and the gripper's pose."""
    since = clock_of(node)

    def has_settled() -> bool:
        nonlocal since
        sensors.read_joints()
        sensors.read_camera()
        if sensors.joints.against(clock_of(node)) or not sensors.joints.is_still():
            since = clock_of(node)
        return sensors.frame_time > since + _SETTLING

    if not spin_until(node, has_settled, _PATIENCE):
        raise InputError("No frame came with the arm at rest. Is it still moving? Run `caprig doctor`.")
    return sensors.frame(camera), Kinematics(cell).gripper_pose(sensors.joints.state().positions)


def require_board(view: View, square: float) -> None:
    if find_board(view[0], square) is None:
        raise InputError(
            "The camera does not see the board. Bring it into the middle of the view, facing the lens."
        )


def views_round_here(node: Any, live: LiveCell, camera: int) -> Iterator[View]:
    """Nothing can be perceived yet, so these moves avoid only the cell's fixed geometry."""
    robot, planner, start = live.robot, Planner(live.cell), live.robot.state().positions
    poses = proposed_poses(planner.kinematics.tool_pose(start), live.cell.all_cameras[camera].on_wrist)

    def go(T_base_tool: Array) -> None:
        state = robot.state()
        robot.follow(planner.straight(state.positions, T_base_tool, state.width, _SPEED))

    with stops_as_refusals(), live.gate.one_run():
        for pose in poses[1:]:
            with suppress(PlanError):
                go(pose)
                yield still_view(node, robot.sensors, live.cell, camera)
        go(poses[0])
