"""The checks of the camera's topics, and of the table against the calibration."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from caprig.cap.deploy.doctor.arm import joint_readings
from caprig.cap.deploy.doctor.findings import Remark, faults_of_topic, rate_of, summed_up
from caprig.monitors.perception.table import level
from caprig.monitors.temporal.signals import FLOORS
from caprig.robot.errors import InputError
from caprig.robot.geometry.camera import Frame
from caprig.robot.model.cell import Cell
from caprig.robot.model.mount import Camera
from caprig.robot.motion.kinematics import Kinematics
from caprig.robot.ros.drivers import CameraDriver
from caprig.robot.ros.graph import GraphSnapshot
from caprig.robot.ros.images import color_of, depth_of, lens_of
from caprig.robot.ros.sensors import TOGETHER

_LEAST_RATE = 8.0
_NEAREST, _FARTHEST = 0.05, 4.0
_FOCAL_ERROR = 0.05
_HEIGHT_ERROR, _TILT_ERROR = 0.012, 1.5


def check_cameras(graph: GraphSnapshot, cell: Cell) -> Iterator[Remark]:
    for camera in cell.all_cameras:
        for remark in _check_camera(graph, cell, camera):
            yield replace(remark, subject=f"{remark.subject} {camera.name}") if cell.cameras[1:] else remark


def _check_camera(graph: GraphSnapshot, cell: Cell, camera: Camera) -> list[Remark]:
    topics, oldest = cell.topics_of(camera), FLOORS["stale"] + cell.sensor_delay
    faults = [
        *faults_of_topic(graph, topics.color, "Image", _LEAST_RATE, oldest),
        *faults_of_topic(graph, topics.depth, "Image", _LEAST_RATE, oldest),
        *faults_of_topic(graph, topics.info, "CameraInfo", 0.0, math.inf),
    ]
    if faults:
        return summed_up("camera", faults, "")
    color, depth, info = (
        graph.topics[name].messages[-1] for name in (topics.color, topics.depth, topics.info)
    )
    try:
        if faults := [*_faults_of_pairing(graph, topics, color, depth, info), *_faults_of_depth(depth)]:
            return summed_up("camera", faults, "")
        frame = lens_of(info, camera.width).rectified(color_of(color), depth_of(depth))
    except InputError as error:
        return summed_up("camera", [str(error)], "")
    summary = f"{depth.width}x{depth.height}, {depth.encoding}, at {rate_of(graph, topics.depth):.0f} Hz"
    return summed_up("camera", list(_faults_of_optics(frame, camera)), summary) + _check_table(
        frame, graph, cell, camera
    )


def _faults_of_pairing(
    graph: GraphSnapshot, topics: CameraDriver, color: Any, depth: Any, info: Any
) -> Iterator[str]:
    views = [f"{image.width}x{image.height} in {image.header.frame_id!r:.60}" for image in (color, depth)]
    if views[0] != views[1]:
        yield (
            f"Depth ({views[1]}) is not aligned to colour ({views[0]}). "
            "A RealSense needs align_depth.enable:=true."
        )
    elif (info.width, info.height) != (color.width, color.height):
        yield f"camera_info is for {info.width}x{info.height} images, not {color.width}x{color.height}."
    colors, depths = (np.array(graph.topics[name].stamps) for name in (topics.color, topics.depth))
    if (apart := float(np.median(np.abs(depths[:, None] - colors).min(axis=1)))) > TOGETHER:
        yield f"Colour and depth are taken {1000 * apart:.0f} ms apart. A RealSense needs enable_sync:=true."


def _faults_of_depth(image: Any) -> Iterator[str]:
    depth = depth_of(image)
    if not depth.any():
        yield "The depth image has no readings."
    elif not _NEAREST < (typical := float(np.median(depth[depth > 0]))) < _FARTHEST:
        yield (
            f"The median depth reads as {typical:.4g} m, so its units are wrong: "
            "16UC1 is mm, and 32FC1 is metres."
        )


def _faults_of_optics(frame: Frame, camera: Camera) -> Iterator[str]:
    real, own = frame.intrinsics, camera.intrinsics
    if (
        np.abs(np.divide((real.width, real.height, real.fx), (own.width, own.height, own.fx)) - 1).max()
        > _FOCAL_ERROR
    ):
        yield (
            f"Rehearsals use {own.width}x{own.height} at a focal length of {own.fx:.0f}, but this "
            "camera gives "
            f"{real.width}x{real.height} at {real.fx:.0f}. Put those in the cell's camera."
        )


def _check_table(frame: Frame, graph: GraphSnapshot, cell: Cell, camera: Camera) -> list[Remark]:
    readings = joint_readings(graph, cell)
    if camera.on_wrist and readings.missing:
        return []
    positions = np.array(cell.arm.home) if readings.missing else readings.state().positions
    believed = camera.pose(Kinematics(cell).gripper_pose(positions))
    try:
        measured = level(replace(frame, T_base_camera=believed)).pose
    except InputError as error:
        return summed_up("table", [f"{error} `caprig calibrate` finds the camera's pose."], "")
    # How far the points of the table in the middle of the work area seem to be above it.
    middle = np.array([*cell.work_area.centre, 0.0, 1.0])
    height = float((believed @ np.linalg.inv(measured) @ middle)[2])
    tilt = math.degrees(math.acos(min(float(believed[2, :3] @ measured[2, :3]), 1.0)))
    found = f"{1000 * height:+.0f} mm and {tilt:.1f} degrees from where the calibration has it"
    is_off = abs(height) > _HEIGHT_ERROR or tilt > _TILT_ERROR
    return summed_up("table", [f"It is {found}. Run `caprig calibrate`."] * is_off, found)
