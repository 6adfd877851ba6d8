"""From any client's trajectory goal to a checked plan, at a pace from which it can brake in time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import CubicSpline

from caprig.robot.geometry.transforms import Array
from caprig.robot.interface import State
from caprig.robot.model.cell import Cell
from caprig.robot.motion.compliance import joined
from caprig.robot.motion.kinematics import Kinematics
from caprig.robot.motion.trajectory import BRAKING_SHARE, Trajectory, braking_time
from caprig.robot.safety.gate import GateError
from caprig.robot.safety.rules import Refusal, Rules

REDUCED_TOOL_SPEED, REDUCED_JOINT_SHARE = 0.25, 0.3
LONGEST_TAIL = 0.22
_DENSEST = 0.01
"""Closer knots are thinned out, so that sending a stretch takes a bounded time."""
_LATEST_START = 0.5


@dataclass(frozen=True)
class Point:
    time: float
    positions: Sequence[float]
    velocities: Sequence[float] = ()


@dataclass(frozen=True)
class TrajectoryGoal:
    names: Sequence[str]
    points: Sequence[Point]
    delay: float = 0.0
    """From now to the start that it asks for."""


@dataclass(frozen=True)
class Plan:
    trajectory: Trajectory
    """As it will be sent."""
    rate: float
    """Its speed as a share of what the client asked for."""
    travel: float


class Admission:
    def __init__(self, cell: Cell, full_speed: bool) -> None:
        self._cell, self._full_speed = cell, full_speed
        self.rules, self._kinematics = Rules(cell), Kinematics(cell)

    def plan(self, goal: TrajectoryGoal, state: State, command: Array | None = None) -> Plan:
        """Raises GateError. What is sent has passed the rules, and so has what was asked.

        `command` is where the controller is holding the arm, which a loaded arm is always a little off.
        """
        asked = self._completed(goal, state)
        _enforce(self.rules.against_trajectory(asked, state))
        command = state.positions if command is None else command
        if (gap := float(np.abs(command - state.positions).max())) > self._cell.gate.tracking:
            what, hint = "the arm's distance from its controller's command", "Is it blocked, or overloaded?"
            raise GateError(Refusal("start state", what, gap, self._cell.gate.tracking, "rad", hint))
        sent = joined(_thinned(asked), command)
        plan = self._paced(sent)
        if sent is not asked:
            _enforce(self.rules.against_trajectory(plan.trajectory, replace(state, positions=command)))
        plan.trajectory.velocities[[0, -1]] = 0.0
        return plan

    def _completed(self, goal: TrajectoryGoal, state: State) -> Trajectory:
        """In the arm's joint order, from time 0, and with velocities."""
        names, points = self._cell.joint_names, list(goal.points)
        if sorted(goal.names) != sorted(names):
            given = ", ".join(goal.names) or "none"
            hint = f"Name each of {', '.join(names)} once."
            raise GateError(Refusal.because("form", f"the goal's joints are {given:.300}", hint))
        if goal.delay > _LATEST_START:
            hint = "Leave the stamp at 0."
            raise GateError(Refusal("form", "the wait for its start", goal.delay, _LATEST_START, "s", hint))
        timed = any(point.velocities for point in points)
        if not points or any(
            (len(p.positions), len(p.velocities)) != (len(names), timed * len(names)) for p in points
        ):
            hint = "Give every joint's position at every point, and its velocity at all or none."
            raise GateError(Refusal.because("form", "the goal has values missing", hint))
        order = [list(goal.names).index(name) for name in names]
        times, positions = (
            np.array([p.time for p in points]),
            np.array([p.positions for p in points])[:, order],
        )
        velocities = np.array([p.velocities for p in points])[:, order] if timed else np.zeros_like(positions)
        if times[0] > 0:
            times, positions = np.append(0.0, times), np.vstack([state.positions, positions])
            velocities = np.vstack([np.zeros(len(names)), velocities])
        _enforce(self.rules.against_form(Trajectory(times, positions, velocities), state))
        if not timed:
            with np.errstate(all="ignore"):
                velocities = CubicSpline(times, positions.clip(-1e6, 1e6), bc_type="clamped")(times, 1)
        return Trajectory(times, positions, velocities)

    def _paced(self, trajectory: Trajectory) -> Plan:
        arm, fine = self._cell.arm, trajectory.refined(_DENSEST)
        most = np.array(arm.max_acceleration)
        steps = np.linalg.norm(np.diff(self._kinematics.tool_positions(fine.positions), axis=0), axis=1)
        speeds, accelerations = fine.speed_bound().max(axis=0), np.abs(np.array(fine.accelerations()))
        stretches = [
            1.0,
            braking_time(speeds, most) / LONGEST_TAIL,
            float(np.sqrt((accelerations / most).max() / (1 - BRAKING_SHARE))),
        ]
        if not self._full_speed:
            stretches.append(float((steps / np.diff(fine.times)).max()) / REDUCED_TOOL_SPEED)
            stretches.append(float((speeds / arm.max_velocity).max()) / REDUCED_JOINT_SHARE)
        rate = 1 / max(stretches)
        return Plan(trajectory.slowed(rate), rate, float(steps.sum()))


def _thinned(trajectory: Trajectory) -> Trajectory:
    if len(trajectory.times) <= 2 or np.diff(trajectory.times).min() >= _DENSEST / 2:
        return trajectory
    count = max(2, round(trajectory.duration / _DENSEST) + 1)
    return trajectory.at(np.linspace(0.0, trajectory.duration, count))


def _enforce(refusal: Refusal | None) -> None:
    if refusal:
        raise GateError(refusal)
