"""A foreign simulator's Panda as a `Robot`: a joint servo, the gripper's own motors and an RGB-D camera."""

import math
from io import BytesIO
from typing import Any

import numpy as np
from PIL import Image

from caprig.robot.geometry.camera import Frame, Pixels
from caprig.robot.geometry.transforms import Array
from caprig.robot.interface import State, Watcher, unwatched
from caprig.robot.model.cell import Cell
from caprig.robot.motion.compliance import joined
from caprig.robot.motion.trajectory import Trajectory
from caprig.sim.foreign.connection import Connection

_TICK = 0.02
_STILL, _LONGEST_GRIP = 0.0002, 2.0
_YIELDING_TICKS, _TICKS_A_STILL = 4, 5


class ForeignRobot:
    """It reports no torques, so a touch is felt as the hand's falling behind."""

    def __init__(self, connection: Connection, cell: Cell, seed: int) -> None:
        self._connection, self._cell, self._ticks = connection, cell, 0
        self._frame: Frame | None = None
        self.film: list[tuple[float, bytes]] | None = None
        """Made a list, it gets the times and JPEGs of what the camera shows."""
        self._take_in(connection.ask("reset", seed))
        self._aim, self._width = self._state.positions, self._state.width

    def now(self) -> float:
        return self._ticks * _TICK

    def state(self) -> State:
        return self._state

    def frame(self, pixels: Pixels | None = None, camera: int = 0) -> Frame:
        """Rendered only when some of its pixels are wanted."""
        own = self._cell.camera
        shape, known = (own.height, own.width), (own.intrinsics, own.T_base_camera, self.now())
        if pixels is not None and not len(pixels):
            return Frame(
                np.broadcast_to(np.uint8(0), (*shape, 3)), np.broadcast_to(np.float32(0), shape), *known
            )
        if self._frame is None or self._frame.time != self.now():
            self._connection.ask("frame", own.width, own.height)
            color = np.frombuffer(bytearray(self._connection.read(3 * math.prod(shape))), np.uint8)
            depth = np.frombuffer(bytearray(self._connection.read(4 * math.prod(shape))), np.float32)
            self._frame = Frame(color.reshape(*shape, 3), depth.reshape(shape), *known)
        return self._frame

    def follow(self, trajectory: Trajectory, watcher: Watcher = unwatched) -> None:
        trajectory = joined(trajectory, self._aim)
        if (stopped := self._play(trajectory, watcher)) is not None:
            self._play(trajectory.braking_from(stopped, np.array(self._cell.arm.max_acceleration)), unwatched)
            # It holds where it is, not where it was sent, so that it presses on nothing.
            for _ in range(_YIELDING_TICKS):
                self._aim = self._state.positions
                self._stay()

    def move_gripper(self, width: float, force: float, watcher: Watcher = unwatched) -> None:
        """The fingers press with their own force, which is at most 20 N."""
        stride, self._width = self._cell.arm.gripper.speed * _TICK, self._state.width
        for _ in range(round(_LONGEST_GRIP / _TICK)):
            before = self._state.width
            self._width += min(max(width - self._width, -stride), stride)
            self._stay()
            if watcher() or (abs(self._width - width) < 1e-9 and abs(self._state.width - before) < _STILL):
                return

    def wait(self, seconds: float, watcher: Watcher = unwatched) -> None:
        for _ in range(math.ceil(seconds / _TICK - 1e-6)):
            self._stay()
            if watcher():
                return

    def _play(self, trajectory: Trajectory, watcher: Watcher) -> float | None:
        """Returns the trajectory's time if the watcher stopped it."""
        ticks = math.ceil(trajectory.duration / _TICK)
        plan = trajectory.at(np.arange(ticks + 1) * _TICK)
        rows = np.stack([plan.positions, plan.velocities], axis=1)
        for tick in range(ticks):
            self._aim = plan.positions[tick + 1]
            self._tick(rows[tick : tick + 2].reshape(4, -1))
            if watcher():
                return (tick + 1) * _TICK
        return None

    def _stay(self) -> None:
        self._tick(np.array([self._aim, 0 * self._aim] * 2))

    def _tick(self, command: Array) -> None:
        self._ticks += 1
        stiffness = self._cell.arm.servo.stiffness
        self._take_in(self._connection.ask("step", _TICK, command.tolist(), stiffness, max(self._width, 0.0)))
        if self.film is not None and self._ticks % _TICKS_A_STILL == 0:
            Image.fromarray(self.frame().color).save(file := BytesIO(), "JPEG", quality=85)
            self.film.append((self.now(), file.getvalue()))

    def _take_in(self, joints: Any) -> None:
        positions, velocities = np.array(joints["positions"]), np.array(joints["velocities"])
        self._state = State(self.now(), positions, velocities, None, joints["width"])
