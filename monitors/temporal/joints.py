"""The arm's own readings: position against the plan, effort, and the gap between the fingers."""

import math
from collections.abc import Iterator

import numpy as np

from caprig.monitors.perception.resting import gap_under
from caprig.monitors.temporal.efforts import EffortWatch
from caprig.monitors.temporal.signals import Reading
from caprig.monitors.tracking.belief import Belief
from caprig.robot.geometry.transforms import Array
from caprig.robot.interface import State
from caprig.robot.model.cell import Cell
from caprig.robot.motion.compliance import Compliance
from caprig.robot.motion.kinematics import Kinematics
from caprig.robot.motion.trajectory import Trajectory
from caprig.robot.objects.solid import Solid

_STEP = 0.005
_CONTACT_FORCE = 70.0
"""What an expected contact may amount to, in newtons."""
_SETTING_DOWN, _PUSHING = 0.006, 0.25
_TIPPING = 0.12
"""Radians by which an irregular shape may turn in the fingers, which brings its far side down."""
_NEGLIGIBLE = 0.003
"""Radians off the plan for which no explanation is sought."""
_SIZE_ERROR = 0.004
_SETTLING = 0.35
"""The share of its width by which an irregular shape may give as it turns square to the pads."""


class JointWatch:
    def __init__(self, cell: Cell, belief: Belief, first: State) -> None:
        self._names, self._belief, self._kinematics = cell.arm.joints, belief, Kinematics(cell)
        self._compliance, self._lag = Compliance(cell), cell.arm.servo.lag
        self._efforts = None if first.efforts is None else EffortWatch(cell, first)
        self._positions: Array
        self.expect(first, None)
        self.expected_width: float | None = None
        """Of what the fingers hold, or of what they are closing on."""
        self.closing = False

    def expect(self, start: State, trajectory: Trajectory | None) -> None:
        """A motion begins. Without a trajectory the arm should stay still."""
        self._started, self._trajectory, self._held_before = start.time, trajectory, bool(self._belief.held)
        self._plays: dict[float, Array] = {}
        if self._efforts:
            self._efforts.restart(start)
        if trajectory is None:
            self._positions = start.positions[None]
        else:
            self._positions = trajectory.at(np.arange(0.0, trajectory.duration + 3 * _STEP, _STEP)).positions

    def read(self, state: State) -> Iterator[Reading]:
        yield self._tracking(state)
        if self._efforts and state.efforts is not None:
            yield self._efforts.read(state, self._surroundings)
        if self.expected_width is not None:
            short = self.expected_width - state.width
            off = short - _SIZE_ERROR if self.closing else abs(short)
            held = self._belief.held
            if held and not held.solid.model.ends_alike and not held.solid.model.is_symmetric:
                off -= _SETTLING * self.expected_width
            evidence = (
                f"the fingers are {state.width * 1000:.0f} mm apart, not {self.expected_width * 1000:.0f} mm"
            )
            yield Reading("gripper", off, evidence, held.name if held else None)

    def _tracking(self, state: State) -> Reading:
        """It counts beyond what the servo yields to friction, inertia, a load and an expected contact."""
        elapsed = state.progress.time if state.progress else state.time - self._started - self._lag
        step = min(max(round(elapsed / _STEP), 0), len(self._positions) - 1)
        errors = surplus = np.abs(state.positions - self._positions[step])
        if errors.max() > _NEGLIGIBLE:
            force = self._surroundings(state)[1] + self._held_before * self._compliance.heaviest
            if force not in self._plays:
                self._plays[force] = self._compliance.play(state.positions, force, self._trajectory)
            surplus = np.maximum(errors - self._plays[force], 0.0)
        joint = surplus.argmax()
        return Reading(
            "tracking", surplus[joint], f"{self._names[joint]} is {errors[joint]:.3f} rad off its plan"
        )

    def _surroundings(self, state: State) -> tuple[Array | None, float]:
        """The centre of what the hand holds, and the force of the contact that the belief expects."""
        T_base_tool, payload = self._kinematics.tool_pose(state.positions), self._belief.payload
        held = payload.at(T_base_tool @ payload.T_base_solid) if payload else None
        force = _CONTACT_FORCE * self._expects_contact(T_base_tool[:3, 3], held)
        return held.position if held else None, force

    def _expects_contact(self, tool: Array, held: Solid | None) -> bool:
        """While an object is being set down, or the program is pushing one."""
        standing = self._belief.standing
        if held:
            lever = 0.0 if held.model.is_symmetric else held.radius + math.dist(held.position[:2], tool[:2])
            gap = _SETTING_DOWN + _TIPPING * lever
            near = (track.solid for track in standing if track.solid.top > held.bottom - gap)
            if gap_under(held, near) < gap:
                return True
        return any(track.touched and track.solid.distance(tool[None])[0] < _PUSHING for track in standing)
