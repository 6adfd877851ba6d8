"""All the checks."""

from typing import Any

from caprig.cap.deploy.doctor.arm import (
    check_action,
    check_dynamics,
    check_gate,
    check_joints,
    check_preflight,
    check_slider,
)
from caprig.cap.deploy.doctor.camera import check_cameras
from caprig.cap.deploy.doctor.findings import Remark
from caprig.robot.model.cell import Cell
from caprig.robot.ros.graph import take_snapshot


def examine_cell(node: Any, cell: Cell, patience: float = 4.0) -> list[Remark]:
    """It only listens, and reads one of the controller's parameters."""
    graph, drivers = take_snapshot(node, cell, patience), cell.live
    return [
        *check_joints(graph, cell),
        *check_action(graph, "controller", drivers.controller, "FollowJointTrajectory"),
        *check_slider(graph, cell),
        *check_action(graph, "gripper", drivers.gripper.action, drivers.gripper.type),
        *check_cameras(graph, cell),
        *check_preflight(graph, cell),
        *check_dynamics(cell),
        *check_gate(graph, cell),
    ]
