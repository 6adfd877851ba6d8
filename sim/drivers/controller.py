"""What ros2_control's joint_trajectory_controller does with a goal, as its source has it."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from caprig.robot.geometry.transforms import Array
from caprig.robot.motion.trajectory import Trajectory
from caprig.robot.ros.goals import GoalHandle, Status
from caprig.sim.drivers.quirks import Conditions, Quirks
from caprig.sim.world import STEPS_PER_TICK, TICK, World

STEP = TICK / STEPS_PER_TICK
_SCALING_RATE = 4.0
"""A UR that is paused comes to rest in a quarter of a second."""
_EPSILON = float(np.finfo(np.float32).eps)


@dataclass(frozen=True, eq=False)
class _Message:
    arrival: float
    handle: GoalHandle | None = None
    """None for a request to cancel."""
    trajectory: Trajectory | None = None
    start: float = 0.0
    """Its header's stamp; 0 for now."""


class Controller:
    """Times are those of its own clock. With no goal it keeps its last command, whatever the arm does."""

    def __init__(self, world: World, quirks: Quirks, conditions: Conditions) -> None:
        self._world, self._quirks, self._conditions = world, quirks, conditions
        self._rng, self._waiting = np.random.default_rng(world.layout.seed), deque[_Message]()
        self._active: GoalHandle | None = None
        self._path: Trajectory | None = None
        self._cursor, self.scaling = 0.0, conditions.speed_slider / 100
        self.command: Array = world.state().positions
        self._velocity = np.zeros_like(self.command)
        self.commands: list[Array] = []
        """Those of the latest tick, a `STEP` apart."""

    def accepts(self, trajectory: Trajectory, start: float, now: float) -> bool:
        return bool(
            self._conditions.controller_active
            and self._conditions.fault != "reject"
            and (np.diff(trajectory.times) > 0).all()
            and np.abs(trajectory.velocities[-1]).max() <= _EPSILON
            and not 0 < start < now - trajectory.duration
        )

    def submit(self, trajectory: Trajectory, start: float, now: float) -> GoalHandle:
        self._waiting.append(_Message(self._arrival(now), handle := GoalHandle(), trajectory, start))
        return handle

    def cancel(self, now: float) -> None:
        self._waiting.append(_Message(self._arrival(now)))

    def drive(self, began: float) -> None:
        """The arm, for the tick that begins then."""
        state, rows = self._world.state(), []
        for time in began + STEP * np.arange(STEPS_PER_TICK):
            change = self._conditions.speed_slider / 100 - self.scaling
            self.scaling += min(max(change, -_SCALING_RATE * STEP), _SCALING_RATE * STEP)
            self._cursor += STEP * self.scaling
            while self._waiting and self._waiting[0].arrival <= time:
                self._receive(self._waiting.popleft(), time, state.positions, state.velocities)
            if self._active and self._conditions.fault == "error":
                self._hold(state.positions)
                self._end("cancelled" if self._quirks.errors_as_cancelled else "aborted")
            self._sample()
            rows.append((self.command, self._velocity))
        self.commands = [command for command, _ in rows]
        self._world.drive(*np.swapaxes(rows, 0, 1))

    def _arrival(self, now: float) -> float:
        delay = self._conditions.delivery_delay + self._rng.uniform(0.0, self._conditions.delivery_jitter)
        return max([now + delay, *(message.arrival for message in self._waiting)])

    def _receive(self, message: _Message, time: float, positions: Array, velocities: Array) -> None:
        if message.handle is None or (path := message.trajectory) is None:
            # A cancel acts only on an active goal, and holds at the measured state.
            if self._active:
                self._hold(positions)
                self._end("cancelled")
            return
        if not self.accepts(path, message.start, message.arrival):
            message.handle.status = "rejected"
            return
        is_blended = self._conditions.blends_goals and self._active is not None
        self._end("aborted")
        self._active, message.handle.status = message.handle, "accepted"
        if self._conditions.fault == "hang":
            return
        # The time since its stamp counts in full, whatever the speed scaling is.
        self._path, self._cursor = path, 0.0 if is_blended else time - (message.start or time)
        if self._cursor < path.times[0] or len(path.times) == 1:
            times = np.append(min(self._cursor, path.times[0] - STEP), path.times)
            self._path = Trajectory(
                times, np.vstack([positions, path.positions]), np.vstack([velocities, path.velocities])
            )
        if self._conditions.fault == "early-success":
            self._end("succeeded")

    def _sample(self) -> None:
        if self._path is None:
            return
        sample = self._path.at(np.array([self._cursor]))
        self.command, self._velocity = sample.positions[0], sample.velocities[0] * self.scaling
        if self._cursor >= self._path.duration:
            # It succeeds when its command has arrived: the stock goal tolerances are wide, or absent.
            self._hold(self.command)
            if self._conditions.fault != "hang":
                self._end("succeeded")

    def _hold(self, positions: Array) -> None:
        self._path, self.command, self._velocity = None, positions, np.zeros_like(positions)

    def _end(self, status: Status) -> None:
        if self._active:
            self._active.status = status
        self._active = None
