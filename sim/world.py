"""MuJoCo as a `Robot`."""

import math
from collections.abc import Callable
from typing import Any

import mujoco
import numpy as np

from caprig.robot.camera import Frame, Pixels
from caprig.robot.cell import Cell
from caprig.robot.geometry import Array
from caprig.robot.interface import State, Watcher, unwatched
from caprig.robot.parts import ObjectState
from caprig.robot.trajectory import Trajectory
from caprig.sim.camera import RayCamera
from caprig.sim.layout import Layout
from caprig.sim.physics import FINGER_STIFFNESS, SERVO_LEAD, TIMESTEP, build_model
from caprig.sim.truth import read_truth

STEPS_PER_TICK = 4
TICK = STEPS_PER_TICK * TIMESTEP
_SETTLING = 0.2
_STALLED = 0.002
"""The fingers' speed under which they have stopped."""


class MujocoWorld:
    def __init__(self, cell: Cell, layout: Layout) -> None:
        self.layout, self.model = layout, build_model(cell, layout)
        self.data, self._posed = mujoco.MjData(self.model), mujoco.MjData(self.model)
        self.camera = RayCamera(cell.camera, layout.sensing, layout.seed)
        self._arm = cell.arm
        count = len(cell.arm.joints)
        self._joints, self._fingers = slice(count), slice(count, count + 2)
        self.data.qpos[self._joints] = self.data.ctrl[self._joints] = cell.arm.home
        self.data.qpos[self._fingers] = self.data.ctrl[self._fingers] = cell.arm.gripper.max_width / 2
        mujoco.mj_step(self.model, self.data, round(_SETTLING / TIMESTEP))
        self.history: list[Array] = [self.data.qpos.copy()]
        """Every joint's and object's position at each tick."""
        self.before_tick: Callable[[], None] = lambda: None
        """For whatever disturbs the world."""

    def now(self) -> float:
        return (len(self.history) - 1) * TICK

    def state(self) -> State:
        data, joints = self.data, self._joints
        efforts = data.actuator_force[joints].copy()
        return State(self.now(), data.qpos[joints].copy(), data.qvel[joints].copy(), efforts, self._width())

    def frame(self, pixels: Pixels | None = None) -> Frame:
        tick = max(0, len(self.history) - 1 - round(self.layout.sensing.latency / TICK))
        return self.camera.expose(self.model, self.posed(tick), tick * TICK, pixels)

    def follow(self, trajectory: Trajectory, watcher: Watcher = unwatched) -> None:
        if (stopped_at := self._track(trajectory, watcher)) is not None:
            self._track(trajectory.braking_from(stopped_at, np.array(self._arm.max_acceleration)), unwatched)

    def move_gripper(self, width: float, force: float, watcher: Watcher = unwatched) -> None:
        self.model.actuator_forcerange[self._fingers] = (-force, force)
        start, stride = self._width(), self._arm.gripper.speed * TICK
        # Aiming past an obstacle by this much presses on it with the full force.
        squeeze = 2 * force / FINGER_STIFFNESS
        for tick in range(1, math.ceil(abs(width - start) / stride) + 10):
            aim = start + np.clip(width - start, -tick * stride, tick * stride)
            self.data.ctrl[self._fingers] = aim / 2
            self._tick()
            slow = abs(self.data.qvel[self._fingers].sum()) < _STALLED
            if slow and (aim == width or abs(aim - self._width()) > squeeze):
                break
            if watcher():
                return
        self.data.ctrl[self._fingers] = (width or -squeeze) / 2

    def wait(self, seconds: float, watcher: Watcher = unwatched) -> None:
        for _ in range(math.ceil(seconds / TICK - 1e-9)):
            self._tick()
            if watcher():
                return

    def truth(self) -> dict[str, ObjectState]:
        return read_truth(self.model, self.posed(-1), self.data.qvel, self.layout)

    def posed(self, tick: int) -> Any:
        """Scratch data with everything where it was at that tick."""
        self._posed.qpos[:] = self.history[tick]
        mujoco.mj_kinematics(self.model, self._posed)
        return self._posed

    def _width(self) -> float:
        return float(self.data.qpos[self._fingers].sum())

    def _track(self, trajectory: Trajectory, watcher: Watcher) -> float | None:
        """Returns the trajectory's own time if the watcher stopped it."""
        ticks = math.ceil(trajectory.duration / TICK) + 1
        steps = trajectory.at(np.arange(ticks * STEPS_PER_TICK) * TIMESTEP)
        aims = (steps.positions + SERVO_LEAD * steps.velocities).reshape(ticks, STEPS_PER_TICK, -1)
        for tick in range(ticks):
            self._tick(aims[tick])
            if watcher():
                return (tick + 1) * TICK
        return None

    def _tick(self, aims: Array | None = None) -> None:
        self.before_tick()
        if aims is None:
            mujoco.mj_step(self.model, self.data, STEPS_PER_TICK)
        else:
            control = self.data.ctrl[self._joints]
            for aim in aims:
                control[:] = aim
                mujoco.mj_step(self.model, self.data)
        self.history.append(self.data.qpos.copy())
