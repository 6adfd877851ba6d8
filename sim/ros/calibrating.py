"""A world set up for `caprig calibrate`: an empty table, and the board in the gripper or under the camera."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from caprig.robot.errors import InputError
from caprig.robot.geometry.camera import Frame
from caprig.robot.geometry.transforms import Array, Vec2, invert, looking_at, pointing_down, transform, yaw_of
from caprig.robot.motion.kinematics import Kinematics
from caprig.sim.engines.names import Engine
from caprig.sim.engines.open import open_world
from caprig.sim.sensors.board import paint_board
from caprig.sim.world import World

_HEIGHT, _HANGING = 0.24, 0.1
_STILL = 0.001


class BoardPainter:
    def __init__(
        self,
        kinematics: Kinematics,
        T_holder_board: Array,
        held: bool,
        picture: NDArray[np.uint8],
        size: Vec2,
    ):
        self._kinematics, self._T_holder_board, self._held = kinematics, T_holder_board, held
        self._picture, self._size, self._before = picture, size, kinematics.home

    def __call__(self, frame: Frame, data: Any) -> Frame:
        positions = data.qpos[: len(self._kinematics.home)]
        moved, self._before = np.abs(positions - self._before).max(), positions.copy()
        if moved > _STILL:
            # Only views at rest are used, and painting would halve the frame rate that the heartbeat needs.
            return frame
        T_base_holder = self._kinematics.tool_pose(positions) if self._held else np.eye(4)
        assert frame.T_base_camera is not None
        T_camera_board = invert(frame.T_base_camera) @ T_base_holder @ self._T_holder_board
        return paint_board(frame, self._picture, self._size, T_camera_board)


def calibration_world(
    engine: Engine, like: World, picture: NDArray[np.uint8], size: Vec2
) -> tuple[World, BoardPainter]:
    cell, kinematics = like.cell, Kinematics(like.cell)
    turn = pointing_down(yaw_of(kinematics.tool_pose(kinematics.home)))
    T_base_tool = transform((*cell.work_area.centre, _HEIGHT), turn)
    if (start := next(kinematics.solutions(T_base_tool, kinematics.home), None)) is None:
        raise InputError("The arm cannot reach over the middle of the work area.")
    T_base_camera = cell.camera.pose(kinematics.gripper_pose(start))
    eye, axis = T_base_camera[:3, 3], T_base_camera[:3, 2]
    if cell.camera.on_wrist:
        T_holder_board = transform(eye - axis * (eye[2] - 0.002) / axis[2], pointing_down(0.0))
    else:
        centre = T_base_tool[:3, 3] - (0, 0, _HANGING)
        T_holder_board = invert(T_base_tool) @ transform(centre, looking_at(eye, centre)[:3, :3])
    painter = BoardPainter(kinematics, T_holder_board, not cell.camera.on_wrist, picture, size)
    return open_world(engine, cell, replace(like.layout, bodies=()), start), painter
