"""The gated robot with its planner and its belief: the moves and looks that every skill is made of."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress

import numpy as np

from caprig.monitors.belief import Belief
from caprig.robot.cell import Cell
from caprig.robot.gate import Gate
from caprig.robot.geometry import Array, transform
from caprig.robot.interface import Robot
from caprig.robot.parts import Part
from caprig.robot.planner import PlanError, Planner
from caprig.robot.shapes import Solid
from caprig.robot.timing import timed
from caprig.robot.trajectory import Trajectory
from caprig.skills.events import Began, Emit, Ended, MonitorError, OutOfTimeError

TIME_LIMIT = 600.0
"""Of the robot's own time, for one program."""
_TRAVEL, _APPROACH = 0.8, 0.4
"""Default speeds of free and of straight moves, as shares of the cell's limit."""
_PALM_SIDES = 0.02
_FRAME_TIMEOUT = 0.5
_NO_PIXELS = np.empty(0, np.intp)


class Rig:
    def __init__(self, robot: Robot, cell: Cell, catalogue: Sequence[Part], emit: Emit) -> None:
        self.cell, self.emit = cell, emit
        self.gate, self.planner, self.belief = Gate(robot, cell, emit), Planner(cell), Belief(cell, catalogue)
        self.eye = np.array(cell.camera.position)
        self._deadline = robot.now() + TIME_LIMIT
        self._looked_at: float | None = None

    @property
    def positions(self) -> Array:
        return self.gate.state().positions

    @property
    def width(self) -> float:
        return self.gate.state().width

    @property
    def T_base_tool(self) -> Array:
        return self.planner.kinematics.tool_pose(self.positions)

    @contextmanager
    def step(self, skill: str, **arguments: object) -> Iterator[None]:
        self.emit(Began(self.gate.now(), skill, {name: str(value) for name, value in arguments.items()}))
        try:
            yield
        except Exception as error:
            self.emit(Ended(self.gate.now(), str(error)))
            raise
        self.emit(Ended(self.gate.now(), None))

    def look(self) -> None:
        """Update the belief from a frame taken after the last motion, unless it is up to date."""
        if self._looked_at == (asked := self.gate.now()):
            return
        while (age := asked - self.gate.frame(_NO_PIXELS).time) > 1e-6:
            if self.gate.now() - asked > _FRAME_TIMEOUT:
                raise MonitorError(
                    f"The camera's latest frame is {age + _FRAME_TIMEOUT:.1f} s old.", unknown=True
                )
            self.gate.wait(0.02)
        self.belief.see(self.gate.frame(), self.gate.state())
        self._looked_at = self.gate.now()

    def reach(self, T_base_tool: Array) -> Array:
        """Joint positions for the pose that are clear of everything."""
        self._surround(near=[T_base_tool])
        return self.planner.reach(T_base_tool, self.positions, self.width)

    def travel(self, goal: Array, speed: float | None = None) -> None:
        """Move to joint positions, round everything."""
        if np.abs(goal - self.positions).max() < 1e-3:
            return
        self._surround(near=[self.T_base_tool, self.planner.kinematics.tool_pose(goal)])
        speed = speed or _TRAVEL * self.cell.max_tool_speed
        for trajectory in self.planner.free(self.positions, goal, self.width, speed):
            self.follow(trajectory)

    def plan_rise(
        self, T_base_tool: Array, height: float, width: float, start: Array | None = None
    ) -> Trajectory:
        """From the pose straight up to `height`, or less far where the arm's reach ends.

        Objects below the wrist can touch only the hand and its load, whose room is for the caller to judge.
        """
        wrist = T_base_tool[2, 3] + self.cell.arm.gripper.throat + _PALM_SIDES
        self._surround(ignored=[track.name for track in self.belief.standing if track.solid.top < wrist])
        start = self.planner.reach(T_base_tool, self.positions, width) if start is None else start
        rise, speed = max(height - T_base_tool[2, 3], 0.03), _APPROACH * self.cell.max_tool_speed
        for share in (1.0, 0.6):
            with suppress(PlanError):
                return self.planner.straight(
                    start, transform((0, 0, share * rise)) @ T_base_tool, width, speed
                )
        return self.planner.straight(start, transform((0, 0, 0.3 * rise)) @ T_base_tool, width, speed)

    def rise(self, height: float) -> None:
        self.follow(self.plan_rise(self.T_base_tool, height, self.width, self.positions))

    def push_along(self, T_base_tool: Array, speed: float | None = None) -> None:
        """A straight move that only the gate checks, so that it may touch loose objects."""
        knots = self.planner.line(self.positions, T_base_tool)
        kinematics = self.planner.kinematics
        self.follow(timed(knots, self.cell.arm, kinematics, speed or _APPROACH * self.cell.max_tool_speed))

    def follow(self, trajectory: Trajectory) -> None:
        self._spend(0.0)
        self.gate.follow(trajectory)
        self.belief.feel(self.gate.state())
        self._declare_payload()

    def close(self, force: float | None = None) -> None:
        self._spend(0.0)
        self.gate.move_gripper(0.0, self.cell.arm.gripper.force if force is None else force)
        self.belief.note_closed(self.gate.state())
        self._declare_payload()

    def open(self, width: float) -> None:
        self._spend(0.0)
        before = self.gate.state()
        self.gate.move_gripper(min(width, self.cell.arm.gripper.max_width), self.cell.arm.gripper.force)
        self.belief.note_opening(before)
        self._declare_payload()

    def wait(self, seconds: float) -> None:
        self._spend(seconds)
        self.gate.wait(seconds)
        self.belief.feel(self.gate.state())

    def _spend(self, seconds: float) -> None:
        if self.gate.now() + seconds > self._deadline:
            raise OutOfTimeError(f"The program needs more than {TIME_LIMIT:g} s of the robot's time.")

    def _payload(self) -> Solid | None:
        return self.belief.carried[self.belief.held] if self.belief.held else None

    def _declare_payload(self) -> None:
        self.gate.carry(self._payload())

    def _surround(self, near: Sequence[Array] = (), ignored: Collection[str] = ()) -> None:
        """A container counts as filled, unless one of the tool poses `near` is at or in it."""
        obstacles = []
        for track in self.belief.standing:
            solid = track.solid
            if track.name in ignored:
                continue
            if solid.is_container and any(solid.hull().distance(T[None, :3, 3])[0] < 0.04 for T in near):
                parts = solid.convex_parts()
                obstacles += [(track.name, part.at(solid.T_base_solid @ part.T_base_solid)) for part in parts]
            else:
                obstacles.append((track.name, solid))
        self.planner.collider.surround(obstacles, self._payload())
