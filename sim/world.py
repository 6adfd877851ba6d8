"""A simulated cell as a `Robot`, whichever engine moves it."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import mujoco
import numpy as np

from caprig.robot.geometry.camera import Frame, Pixels
from caprig.robot.geometry.transforms import Array, wxyz
from caprig.robot.interface import State, Watcher, unwatched
from caprig.robot.model.cell import Cell
from caprig.robot.motion.compliance import Compliance, joined
from caprig.robot.motion.trajectory import Trajectory
from caprig.robot.objects.mesh_model import MeshModel
from caprig.robot.objects.world_state import WorldState
from caprig.sim.engines.dynamics import Dynamics
from caprig.sim.engines.mujoco_dynamics import MujocoDynamics
from caprig.sim.engines.physics import FINGER_STIFFNESS, TIMESTEP, build_model
from caprig.sim.engines.servo import ServoLoop, TorqueSensors
from caprig.sim.grading.truth import have_stayed, is_still, poses_in, read_truth
from caprig.sim.scene.layout import Layout
from caprig.sim.sensors.camera import StereoCamera

STEPS_PER_TICK = 4
TICK = STEPS_PER_TICK * TIMESTEP
_SETTLING, _LONGEST_SETTLING = 0.2, 3.0
_STALLED = 0.002
"""The fingers' speed under which they have stopped."""
_YIELDING_TICKS = 8
_HELD_BACK = 0.003
"""A braking arm this many radians further behind its command than its servo explains has met something."""
_ARRIVED, _LONGEST_ARRIVAL = 0.02, 50
"""A move has ended once no joint is faster than this, or that many ticks after its command has."""
_STILL_TICKS = 5
_TRUTH_TICKS = 10
"""Conditions over a whole episode are judged on states this far apart."""
_REMEMBERED = 50
"""The ticks that `forget` keeps: more than any frame's latency."""

MotionKind = Literal["arm", "close", "open"]


@dataclass(frozen=True)
class Motion:
    kind: MotionKind
    ticks: range


class World:
    def __init__(
        self,
        cell: Cell,
        layout: Layout,
        start: Array | None,
        engine: Callable[[Cell, Any, Layout, Array], Dynamics],
    ) -> None:
        self.cell, self.layout = cell, layout
        self.model = build_model(cell, layout)
        """What the engine is built from, and what cameras draw."""
        self._posed = mujoco.MjData(self.model)
        self.cameras = [StereoCamera(own, self.model, layout, k) for k, own in enumerate(cell.all_cameras)]
        self.camera = self.cameras[0]
        count, gripper = len(cell.arm.joints), cell.arm.gripper
        self._joints, self._fingers = slice(count), slice(count, count + 2)
        self._servo, self._sensors = ServoLoop(cell), TorqueSensors(cell, layout)
        self._compliance = Compliance(cell)
        self._aim: Array = np.array(cell.arm.home if start is None else start, float)
        self._speed: Array = np.zeros(count)
        self._velocities_before: Array = np.zeros(count)
        start = np.append(self._aim, [gripper.max_width / 2] * 2)
        self.dynamics = engine(cell, self.model, layout, start)
        self.aim_fingers(gripper.max_width, gripper.force)
        self.dynamics.step(*self._staying(round(_SETTLING / TIMESTEP)))
        self._settle()
        self.history: list[Array] = [self.dynamics.positions()]
        """Every joint's and object's position at each tick that is not forgotten, as in `model`."""
        self._props: Array = np.hstack([self._posed.mocap_pos, self._posed.mocap_quat])
        self._prop_history = [self._props]
        self._forgotten = 0
        self.motions: list[Motion] = []
        self._state: State | None = None
        # Where faults take hold.
        self.before_tick: Callable[[], None] = lambda: None
        self.stuck_frames: dict[int, Callable[[float], Frame]] = {}
        self.stuck_state: State | None = None

    def _settle(self) -> None:
        """A mesh may start in a pose that it cannot keep, or on a slope."""
        has_meshes = any(isinstance(body.solid.model, MeshModel) for body in self.layout.bodies)
        for _ in range(round(_LONGEST_SETTLING / _SETTLING) if has_meshes else 0):
            if all(is_still(self.dynamics.twist(index)) for index in range(len(self.layout.bodies))):
                return
            self.dynamics.step(*self._staying(round(_SETTLING / TIMESTEP)))

    @property
    def tick(self) -> int:
        return self._forgotten + len(self.history) - 1

    def now(self) -> float:
        return self.tick * TICK

    def state(self) -> State:
        if self._state is None:
            self._state = self._read_state()
        return self.stuck_state or self._state

    def _read_state(self) -> State:
        drivers, positions = self.cell.drivers, self.history[-1][self._joints].copy()
        efforts = None if drivers and drivers.efforts == "ignored" else self.torques()
        return State(self.now(), positions, self._velocities(), efforts, self._width())

    def torques(self) -> Array:
        """As the joints' sensors read them, even where the cell's drivers do not pass them on."""
        velocities = self._velocities()
        motion = self.history[-1][self._joints], velocities, (velocities - self._velocities_before) / TICK
        return self._sensors.read(self.tick, self.dynamics.efforts(), motion)

    def frame(self, pixels: Pixels | None = None, camera: int = 0) -> Frame:
        tick = max(0, self.tick - round(self.layout.sensing.latency / TICK))
        if camera in self.stuck_frames:
            return self.stuck_frames[camera](tick * TICK)
        is_blank = pixels is not None and not len(pixels) and not self.cell.all_cameras[camera].on_wrist
        return self.cameras[camera].expose(None if is_blank else self.posed(tick), tick * TICK, pixels)

    def follow(self, trajectory: Trajectory, watcher: Watcher = unwatched) -> None:
        trajectory = joined(trajectory, self._aim)
        with self._motion("arm"):
            if (stopped_at := self._track(trajectory, watcher)) is not None:
                self._stop(trajectory.braking_from(stopped_at, np.array(self.cell.arm.max_acceleration)))
            elif self._await_rest(watcher):
                self._stop(None)

    def _stop(self, braking: Trajectory | None) -> None:
        """It holds where it is, not where it was sent, so that it presses on nothing."""
        compliance, holding = self._compliance, self._width() > self.finger_aim[0] + _STALLED
        if braking:
            load = compliance.heaviest * (holding and compliance.is_soft)
            is_held_back = partial(self._is_behind, compliance.play(self._aim, load, braking) + _HELD_BACK)
            if not is_held_back():
                self._track(braking, is_held_back)
        sag = np.zeros_like(self._aim)
        if compliance.is_soft:
            self._await_rest(unwatched)
            positions = self.history[-1][self._joints]
            sag = compliance.relieved(positions, self._aim, holding) - positions
        for _ in range(_YIELDING_TICKS):
            self._aim = self.history[-1][self._joints] + sag
            self.dynamics.give_way()
            self._advance()
        self._await_rest(unwatched)

    def _await_rest(self, watcher: Watcher) -> bool:
        """Returns whether the watcher stopped it."""
        for _ in range(_LONGEST_ARRIVAL):
            if np.abs([self._velocities(), self._velocities_before]).max() < _ARRIVED:
                break
            self._advance()
            if watcher():
                return True
        return False

    def move_gripper(self, width: float, force: float, watcher: Watcher = unwatched) -> None:
        start, stride = self._width(), self.cell.arm.gripper.speed * TICK
        # Aiming past an obstacle by this much presses on it with the full force.
        squeeze = 2 * force / FINGER_STIFFNESS
        with self._motion("close" if width < start else "open"):
            for tick in range(1, math.ceil(abs(width - start) / stride) + 10):
                aim = start + min(max(width - start, -tick * stride), tick * stride)
                self.dynamics.aim_fingers(aim, force)
                self._advance()
                if watcher():
                    return
                slow = abs(self.dynamics.velocities()[self._fingers].sum()) < _STALLED
                if slow and (abs(aim - width) < 1e-9 or abs(aim - self._width()) > squeeze):
                    break
        self.aim_fingers(width, force)

    def wait(self, seconds: float, watcher: Watcher = unwatched) -> None:
        for _ in range(math.ceil(seconds / TICK - 1e-9)):
            self._advance()
            if watcher():
                return

    def drive(self, positions: Array, velocities: Array) -> None:
        """One tick for an outside controller, which gives the reference (steps, joints) of each step."""
        self._advance((positions, velocities))

    def aim_fingers(self, width: float, force: float) -> None:
        """For an outside controller: the fingers head for `width` at once, and press with at most `force`."""
        self.finger_aim = width, force
        self.dynamics.aim_fingers(width or -2 * force / FINGER_STIFFNESS, force)

    def move_prop(self, name: str, T_base_prop: Array) -> None:
        self.dynamics.move_prop(name, T_base_prop)
        self._props = self._props.copy()
        self._props[self.model.body(name).mocapid[0]] = *T_base_prop[:3, 3], *wxyz(T_base_prop[:3, :3])

    def forget(self) -> None:
        """Free all but the last second of the history. Ticks and times count on."""
        self._forgotten += max(0, len(self.history) - _REMEMBERED)
        del self.history[:-_REMEMBERED], self._prop_history[:-_REMEMBERED]
        self.motions = [motion for motion in self.motions if motion.ticks.start >= self._forgotten]
        self.dynamics.forget(_REMEMBERED)

    def truth(self, tick: int = -1) -> WorldState:
        """Whether an object is at rest is known only for the present."""
        ago = self._ticks_ago(tick)
        stayed: set[int] = set()
        if not ago and len(self.history) > _STILL_TICKS:
            before, now = (poses_in(self.posed(k), self.layout) for k in (-1 - _STILL_TICKS, -1))
            stayed = have_stayed(before, now, _STILL_TICKS * TICK)
        objects = read_truth(self.dynamics, self.layout, ago, self.posed(tick), stayed)
        return WorldState(objects, earlier=partial(self._truths_before, self.tick - ago))

    def _truths_before(self, tick: int) -> list[WorldState]:
        return [self.truth(earlier) for earlier in range(self._forgotten, tick, _TRUTH_TICKS)]

    def posed(self, tick: int) -> Any:
        """Scratch data with everything where it was at that tick. -1 is the present."""
        index = -1 - self._ticks_ago(tick)
        props = self._prop_history[index]
        self._posed.qpos[:] = self.history[index]
        self._posed.mocap_pos[:], self._posed.mocap_quat[:] = props[:, :3], props[:, 3:]
        mujoco.mj_kinematics(self.model, self._posed)
        return self._posed

    def _ticks_ago(self, tick: int) -> int:
        ago = -1 - tick if tick < 0 else self.tick - tick
        if not 0 <= ago < len(self.history):
            raise IndexError(f"tick {tick} is not among {self._forgotten} to {self.tick}")
        return ago

    @contextmanager
    def _motion(self, kind: MotionKind) -> Iterator[None]:
        first = self.tick
        yield
        self.motions.append(Motion(kind, range(first, self.tick)))

    def _width(self) -> float:
        return float(self.history[-1][self._fingers].sum())

    def _velocities(self) -> Array:
        return self.dynamics.velocities()[self._joints]

    def _is_behind(self, most: Array) -> bool:
        due = self._aim + (TIMESTEP - self.cell.arm.servo.lag) * self._speed
        return bool((np.abs(due - self.history[-1][self._joints]) > most).any())

    def _track(self, trajectory: Trajectory, watcher: Watcher) -> float | None:
        """Returns the trajectory's own time if the watcher stopped it."""
        ticks = math.ceil(trajectory.duration / TICK) + 1
        steps = trajectory.at(np.arange(ticks * STEPS_PER_TICK) * TIMESTEP)
        commands = np.stack([steps.positions, steps.velocities]).reshape(2, ticks, STEPS_PER_TICK, -1)
        for tick in range(ticks):
            self._advance((commands[0, tick], commands[1, tick]))
            if watcher():
                return (tick + 1) * TICK
        return None

    def _staying(self, steps: int) -> tuple[Array, Array]:
        return self._aim[None].repeat(steps, axis=0), np.zeros((steps, len(self._aim)))

    def _advance(self, command: tuple[Array, Array] | None = None) -> None:
        """`command` holds the positions and the velocities (steps, joints)."""
        self.before_tick()
        positions, velocities = command or self._staying(STEPS_PER_TICK)
        self._velocities_before = self._velocities()
        self.dynamics.step(positions, self._servo.speeds(velocities))
        self._aim, self._speed, self._state = positions[-1], velocities[-1], None
        self.history.append(self.dynamics.positions())
        self._prop_history.append(self._props)


class MujocoWorld(World):
    dynamics: MujocoDynamics

    def __init__(self, cell: Cell, layout: Layout, start: Array | None = None) -> None:
        super().__init__(cell, layout, start, MujocoDynamics)
        self.data = self.dynamics.data
