"""Views of the calibration board by a camera that is not quite where its cell says."""

import mujoco
import numpy as np
from staging import block, scene_of, world_of

from caprig.monitors.calibration.board import PICTURE_SIZE, board_picture
from caprig.monitors.calibration.poses import proposed_poses
from caprig.robot.geometry.camera import Frame
from caprig.robot.geometry.transforms import (
    invert,
    pointing_down,
    rotation_from_vector,
    rotation_vector,
    transform,
)
from caprig.robot.model.cell import load_cell
from caprig.robot.motion.kinematics import Kinematics
from caprig.sim.sensors.board import paint_board
from caprig.sim.sensors.rendering import Renderer


def collect(on_wrist, seed, count=20, scale=1.0, arm_error=0.0, poses=None):
    """The views, and the true `T_mount_camera`. `arm_error` is in metres, and twice that in radians."""
    rng, cell = np.random.default_rng(seed), load_cell("wrist" if on_wrist else "built_in")
    world, arm = world_of(scene_of(block("red", position=[0.3, 0.4])), seed, cell), Kinematics(cell)
    lens = cell.camera.model_copy(update={"width": 640, "height": 480, "focal_length": 616}).intrinsics
    # Never backwards, where a wrist camera would look into its own housing.
    off = transform(rng.uniform((-0.01, -0.01, 0), 0.01), rotation_from_vector(rng.uniform(-0.04, 0.04, 3)))
    T_mount_camera = cell.camera.T_mount_camera @ off
    T_base_tool = transform((0.45, 0, 0.3) if on_wrist else (0.52, 0, 0.3), pointing_down(0))
    if on_wrist:
        T_holder_board = transform((0.52, 0, 0.001), pointing_down(rng.uniform(-3, 3)))
    else:
        facing = rotation_from_vector((0, -0.5, 0)) @ [[0, 0, -1], [1, 0, 0], [0, -1, 0]]
        T_base_gripper = arm.gripper_pose(next(arm.solutions(T_base_tool, arm.home)))
        T_holder_board = invert(T_base_gripper) @ transform((0.59, 0, 0.21), facing)
    views, picture, data = [], board_picture(), world.posed(0)
    for pose in (poses or proposed_poses)(T_base_tool, on_wrist, count):
        data.qpos[:7] = joints = next(arm.solutions(pose, arm.home))
        mujoco.mj_kinematics(world.model, data)
        T_base_gripper = arm.gripper_pose(joints)
        T_base_camera = T_base_gripper @ T_mount_camera if on_wrist else T_mount_camera
        T_base_board = T_holder_board if on_wrist else T_base_gripper @ T_holder_board
        visuals = world.camera.visuals
        ideal = Renderer(visuals, lens).render(visuals.poses(data), T_base_camera)
        color = ideal.colors(world.camera.lamp, np.arange(480 * 640)).clip(0, 255).astype(np.uint8)
        frame = Frame(color.reshape(480, 640, 3), ideal.depth, lens, None, len(views))
        size = tuple(scale * extent for extent in PICTURE_SIZE)
        error = transform(rng.normal(0, arm_error, 3), rotation_from_vector(rng.normal(0, 2 * arm_error, 3)))
        views.append(
            (paint_board(frame, picture, size, invert(T_base_camera) @ T_base_board), T_base_gripper @ error)
        )
    return views, T_mount_camera


def pose_error(found, true):
    """In millimetres and degrees."""
    gap = invert(true) @ found
    return 1000 * np.linalg.norm(gap[:3, 3]), np.degrees(np.linalg.norm(rotation_vector(gap[:3, :3])))
