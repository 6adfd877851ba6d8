"""What ros2_control's joint_trajectory_controller does with a trajectory, without its ROS interface."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from caprig.robot.geometry.transforms import Array
from caprig.robot.motion.trajectory import Trajectory


@dataclass(eq=False)
class Command:
    arrival: float
    start: float
    """Its header's stamp; 0 for now."""
    trajectory: Trajectory | None
    """None holds the arm where it is, at once."""
    is_done: bool = False


class Controller:
    def __init__(self, positions: Array) -> None:
        self._held = positions
        self._waiting: deque[Command] = deque()
        self._active: Command | None = None
        self._path: Trajectory | None = None
        self._cursor = 0.0
        self.slider = 1.0

    def take(self, command: Command) -> None:
        self._waiting.append(command)

    def reference(self, time: float, step: float, positions: Array, velocities: Array) -> tuple[Array, Array]:
        """For the step that begins at `time`, given the arm's present state."""
        self._cursor += step * self.slider
        while self._waiting and self._waiting[0].arrival <= time:
            self._begin(self._waiting.popleft(), time, positions, velocities)
        if self._active is None or self._path is None:
            return self._held, np.zeros_like(self._held)
        sample = self._path.at(np.array([self._cursor]))
        self._active.is_done = self._cursor >= self._path.duration
        return sample.positions[0], sample.velocities[0] * self.slider

    def _begin(self, command: Command, time: float, positions: Array, velocities: Array) -> None:
        self._active, self._held, self._path = command, positions, command.trajectory
        self._cursor = time - (command.start or time)
        if (path := self._path) is None:
            return
        if self._cursor < path.times[0]:
            lead_in = np.append(self._cursor, path.times)
            self._path = Trajectory(
                lead_in, np.vstack([positions, path.positions]), np.vstack([velocities, path.velocities])
            )
        elif len(path.times) == 1:
            self._held, self._path, command.is_done = path.positions[0], None, True
