"""All the checks."""

from typing import Any

from caprig.cap.deploy.doctor.arm import check_action, check_gate, check_joints, check_slider
from caprig.cap.deploy.doctor.camera import check_camera
from caprig.cap.deploy.doctor.findings import Remark
from caprig.robot.model.cell import Cell
from caprig.robot.ros.census import take_census


def examine_cell(node: Any, cell: Cell, patience: float = 4.0) -> list[Remark]:
    """It only listens."""
    census, drivers = take_census(node, cell, patience), cell.live
    return [
        *check_joints(census, cell),
        *check_action(census, "controller", drivers.controller, "FollowJointTrajectory"),
        *check_slider(census, cell),
        *check_action(census, "gripper", drivers.gripper.action, drivers.gripper.type),
        *check_camera(census, cell),
        *check_gate(census, cell),
    ]
