"""MuJoCo as a `Robot`."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import mujoco
import numpy as np

from caprig.robot.camera import Frame, Pixels
from caprig.robot.cell import Cell
from caprig.robot.geometry import Array
from caprig.robot.interface import State, Watcher, unwatched
from caprig.robot.parts import ObjectState
from caprig.robot.trajectory import Trajectory
from caprig.sim.camera import RayCamera
from caprig.sim.draws import generator
from caprig.sim.layout import Layout
from caprig.sim.physics import FINGER_STIFFNESS, SERVO_LEAD, TIMESTEP, build_model
from caprig.sim.truth import read_truth

STEPS_PER_TICK = 4
TICK = STEPS_PER_TICK * TIMESTEP
_SETTLING = 0.2
_STALLED = 0.002
"""The fingers' speed under which they have stopped."""
_YIELDING_TICKS = 8
_HELD_BACK = 0.004
"""A braking arm this many radians behind its command has met something."""

MotionKind = Literal["arm", "close", "open"]


@dataclass(frozen=True)
class Motion:
    kind: MotionKind
    ticks: range


class MujocoWorld:
    def __init__(self, cell: Cell, layout: Layout) -> None:
        self.cell, self.layout, self.model = cell, layout, build_model(cell, layout)
        self.data, self._posed = mujoco.MjData(self.model), mujoco.MjData(self.model)
        self.camera = RayCamera(cell.camera, layout.sensing, layout.seed)
        count = len(cell.arm.joints)
        self._joints, self._fingers = slice(count), slice(count, count + 2)
        self._effort_noise = generator(layout.seed, "effort").normal(
            0, layout.sensing.effort_noise, (997, count)
        )
        self._damping = -self.model.actuator_biasprm[self._joints, 2]
        self._effort_limits = self.model.actuator_forcerange[self._joints, 1]
        self._velocities_before_step = np.zeros(count)
        self.data.qpos[self._joints] = self.data.ctrl[self._joints] = cell.arm.home
        self.data.qpos[self._fingers] = self.data.ctrl[self._fingers] = cell.arm.gripper.max_width / 2
        mujoco.mj_step(self.model, self.data, round(_SETTLING / TIMESTEP))
        self.history: list[Array] = [self.data.qpos.copy()]
        """Every joint's and object's position at each tick."""
        self._prop_history: list[Array] = [self.data.mocap_pos.copy()]
        self.motions: list[Motion] = []
        self._state: State | None = None
        # Where faults take hold.
        self.before_tick: Callable[[], None] = lambda: None
        self.stuck_frame: Callable[[float], Frame] | None = None
        self.stuck_state: State | None = None

    @property
    def tick(self) -> int:
        return len(self.history) - 1

    def now(self) -> float:
        return self.tick * TICK

    def state(self) -> State:
        if self._state is None or self._state.time != self.now():
            self._state = self._read_state()
        return self.stuck_state or self._state

    def _read_state(self) -> State:
        data, joints = self.data, self._joints
        # The integrator applies a servo's damping at the velocity that ends the step, not the one it reports.
        damping = self._damping * (data.qvel[joints] - self._velocities_before_step)
        applied = np.clip(data.actuator_force[joints] - damping, -self._effort_limits, self._effort_limits)
        efforts = (applied + data.qfrc_gravcomp[joints]) * self.layout.sensing.effort_gain
        efforts += self._effort_noise[self.tick % len(self._effort_noise)]
        return State(self.now(), data.qpos[joints].copy(), data.qvel[joints].copy(), efforts, self._width())

    def frame(self, pixels: Pixels | None = None) -> Frame:
        tick = max(0, self.tick - round(self.layout.sensing.latency / TICK))
        if self.stuck_frame:
            return self.stuck_frame(tick * TICK)
        return self.camera.expose(self.model, self.posed(tick), tick * TICK, pixels)

    def follow(self, trajectory: Trajectory, watcher: Watcher = unwatched) -> None:
        with self._motion("arm"):
            if (stopped_at := self._track(trajectory, watcher)) is None:
                return
            braking = trajectory.braking_from(stopped_at, np.array(self.cell.arm.max_acceleration))
            if not self._is_held_back():
                self._track(braking, self._is_held_back)
            # It holds where it is, not where it was sent, so that it presses on nothing.
            for _ in range(_YIELDING_TICKS):
                self.data.ctrl[self._joints] = self.data.qpos[self._joints]
                self._advance()

    def move_gripper(self, width: float, force: float, watcher: Watcher = unwatched) -> None:
        self.model.actuator_forcerange[self._fingers] = (-force, force)
        start, stride = self._width(), self.cell.arm.gripper.speed * TICK
        # Aiming past an obstacle by this much presses on it with the full force.
        squeeze = 2 * force / FINGER_STIFFNESS
        with self._motion("close" if width < start else "open"):
            for tick in range(1, math.ceil(abs(width - start) / stride) + 10):
                aim = start + np.clip(width - start, -tick * stride, tick * stride)
                self.data.ctrl[self._fingers] = aim / 2
                self._advance()
                if watcher():
                    return
                slow = abs(self.data.qvel[self._fingers].sum()) < _STALLED
                if slow and (abs(aim - width) < 1e-9 or abs(aim - self._width()) > squeeze):
                    break
        self.data.ctrl[self._fingers] = (width or -squeeze) / 2

    def wait(self, seconds: float, watcher: Watcher = unwatched) -> None:
        for _ in range(math.ceil(seconds / TICK - 1e-9)):
            self._advance()
            if watcher():
                return

    def drive(self, positions: Array, velocities: Array) -> None:
        """One tick for an outside controller, which gives the reference (steps, joints) of each step."""
        self._advance(positions + SERVO_LEAD * velocities)

    def aim_fingers(self, width: float, force: float) -> None:
        """For an outside controller: the fingers head for `width` at once, and press with at most `force`."""
        self.model.actuator_forcerange[self._fingers] = (-force, force)
        self.data.ctrl[self._fingers] = (width or -2 * force / FINGER_STIFFNESS) / 2

    def truth(self, tick: int = -1) -> dict[str, ObjectState]:
        """Whether an object is at rest is known only for the present."""
        return read_truth(self.model, self.posed(tick), self.data.qvel, self.layout)

    def posed(self, tick: int) -> Any:
        """Scratch data with everything where it was at that tick."""
        self._posed.qpos[:], self._posed.mocap_pos[:] = self.history[tick], self._prop_history[tick]
        self._posed.mocap_quat[:] = self.data.mocap_quat
        mujoco.mj_kinematics(self.model, self._posed)
        return self._posed

    @contextmanager
    def _motion(self, kind: MotionKind) -> Iterator[None]:
        first = self.tick
        yield
        self.motions.append(Motion(kind, range(first, self.tick)))

    def _width(self) -> float:
        return float(self.data.qpos[self._fingers].sum())

    def _is_held_back(self) -> bool:
        data, joints = self.data, self._joints
        behind = data.ctrl[joints] - data.qpos[joints] - SERVO_LEAD * data.qvel[joints]
        return bool(np.abs(behind).max() > _HELD_BACK + TIMESTEP * np.abs(data.qvel[joints]).max())

    def _track(self, trajectory: Trajectory, watcher: Watcher) -> float | None:
        """Returns the trajectory's own time if the watcher stopped it."""
        ticks = math.ceil(trajectory.duration / TICK) + 1
        steps = trajectory.at(np.arange(ticks * STEPS_PER_TICK) * TIMESTEP)
        aims = (steps.positions + SERVO_LEAD * steps.velocities).reshape(ticks, STEPS_PER_TICK, -1)
        for tick in range(ticks):
            self._advance(aims[tick])
            if watcher():
                return (tick + 1) * TICK
        return None

    def _advance(self, aims: Array | None = None) -> None:
        self.before_tick()
        control, velocities = self.data.ctrl[self._joints], self.data.qvel[self._joints]
        for aim in [control] * STEPS_PER_TICK if aims is None else aims:
            control[:], self._velocities_before_step[:] = aim, velocities
            mujoco.mj_step(self.model, self.data)
        self.history.append(self.data.qpos.copy())
        self._prop_history.append(self.data.mocap_pos.copy())
