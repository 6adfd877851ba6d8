"""The one motion that the gate has under way, and the drivers and readings that it depends on."""

import math

import numpy as np

from caprig.robot.geometry.transforms import Array
from caprig.robot.model.cell import Cell
from caprig.robot.model.spec import effort_limits
from caprig.robot.motion.compliance import Compliance
from caprig.robot.motion.kinematics import kinematic_model
from caprig.robot.ros.gate.admission import LONGEST_TAIL, Admission, TrajectoryGoal
from caprig.robot.ros.gate.grip import Grip
from caprig.robot.ros.gate.halt import Halt, Relief
from caprig.robot.ros.gate.move import Move
from caprig.robot.ros.gate.requests import GripGoal, Outcome, Request
from caprig.robot.ros.gate.stretches import LEAD
from caprig.robot.ros.goals import ArmLink, CommandLink, GripperLink
from caprig.robot.ros.preflight import against_slider
from caprig.robot.ros.readings import REST_WINDOW, JointReadings
from caprig.robot.safety.gate import GateError
from caprig.robot.safety.rules import CONTACT, Refusal

_SLIDER_STALE = 0.5
_SLOWEST_RUN_OUT = 0.5
"""A stretch that is slowed to less than this is cancelled before its end."""
_ROUNDING = 1e-4
_NOTHING_HELD = 0.002
_PRESSING = 3.0
"""In newtons, beyond all that friction and a load could be."""


class Motions:
    def __init__(self, cell: Cell, arm: ArmLink, gripper: GripperLink, full_speed: bool = False) -> None:
        self._cell, self.arm, self._gripper = cell, CommandLink(arm), gripper
        self._admission, self.readings = Admission(cell, full_speed), JointReadings(cell)
        self._effort_limits = effort_limits(kinematic_model(cell))[: len(cell.arm.joints)]
        self._compliance = Compliance(cell)
        self._slider, self._slider_at = 100.0, -math.inf
        self._move: Move | None = None
        self._grip: Grip | None = None
        self._rate = 1.0
        self._first_gap: Array = np.zeros(len(cell.arm.joints))
        self._holding: bool | None = None
        self.halt: Halt | None = None

    @property
    def holding(self) -> bool:
        """Fingers that were part open before the gate started may hold something."""
        may_hold = _NOTHING_HELD < self.readings.width < self._cell.arm.gripper.max_width - _NOTHING_HELD
        return may_hold if self._holding is None else self._holding

    @property
    def is_slowed(self) -> bool:
        return against_slider(self._slider) is not None

    def read_slider(self, percent: float, now: float) -> None:
        self._slider, self._slider_at = percent, now

    def against_sensors(self, now: float) -> Refusal | None:
        if (refusal := self.readings.against(now)) or not (topic := self._cell.live.speed_slider):
            return refusal
        if now - self._slider_at > _SLIDER_STALE:
            return Refusal.because("speed slider", f"nothing arrives on {topic}", "Run `caprig doctor`.")
        return against_slider(self._slider)

    def against_drivers(self, now: float) -> Refusal | None:
        drivers = self._cell.live
        for link, action in ((self.arm, drivers.controller), (self._gripper, drivers.gripper.action)):
            if not link.is_ready():
                return Refusal.because(
                    "controller", f"{action} has no server, or two", "Run `caprig doctor`."
                )
        return self.against_sensors(now)

    def prepare(self, goal: TrajectoryGoal | GripGoal | Refusal, now: float) -> dict[str, float]:
        """Checks it, or raises GateError. Nothing is sent before `step`. Returns figures for the log."""
        if isinstance(goal, Refusal):
            raise GateError(goal)
        if isinstance(goal, GripGoal):
            return self._prepare_grip(goal, now)
        state, self._admission.rules.holding = self.readings.state(), self.holding
        plan = self._admission.plan(goal, state, self.arm.command(now))
        path, self._rate = plan.trajectory, plan.rate
        play = self._compliance.play(path.positions[-1], self.holding * self._compliance.heaviest)
        self._move = Move(path, self._cell, self._effort_limits, play, self.arm)
        self._first_gap = path.positions[0] - state.positions
        return {"seconds": path.duration, "travel": plan.travel, "speed_share": plan.rate}

    def step(self, now: float, request: Request) -> Refusal | None:
        if self._grip:
            return self._grip.step(now, self.readings)
        move, state = self._move, self.readings.state()
        assert move
        if refusal := move.against(now, state):
            return refusal
        move.feed(now)
        request.report(move.commanded_at(state.time) * self._rate, move.reached * self._rate, state)
        return None

    def outcome(self, now: float) -> Outcome | Refusal | None:
        """A refusal for a move that has ended against something."""
        if self._grip and self._grip.is_done:
            self._holding = self._grip.holds
            return "stalled" if self._grip.holds else "succeeded"
        state, move = self.readings.state(), self._move
        if not (move and move.has_ended(state.time) and self.readings.is_still()):
            return None
        command = self.arm.command(now)
        gap = (move.plan.positions[-1] if command is None else command) - state.positions
        # An arm that was as far off before the move merely has a softer servo than its profile says.
        push = min(
            self._compliance.push(state.positions, g, self.holding) for g in (gap, gap - self._first_gap)
        )
        if push <= _PRESSING:
            return "succeeded" if move.is_near_its_end(state) else None
        hint = "It has met something, or holds more than the cell's payload. The gate has eased it off."
        refusal = Refusal(CONTACT, "the arm's push at the move's end", push, _PRESSING, "N", hint)
        return refusal if move.has_ended(state.time - REST_WINDOW) and self.readings.is_at_rest() else None

    def stop(self, now: float, is_blocked: bool = False) -> None:
        """An arm that `is_blocked` brakes as hard as it may, and is eased off at once."""
        if self._grip:
            self._grip.stop(now, self.readings)
            self._holding = None
        if self.halt is None:
            due = self._brake(now, is_blocked)
            relief = Relief(self._compliance, np.array(self._cell.arm.max_acceleration), self.holding)
            self.halt = Halt(self.arm, relief, self._grip, now, due, is_blocked)
        self.clear()

    def step_halt(self, now: float) -> None:
        assert self.halt
        self.halt.step(now, self.readings, is_paused=self.is_slowed)

    def _brake(self, now: float, hard: bool) -> float:
        if self._move is None:
            self.arm.cancel(now)
            return now
        if self.is_slowed:
            # No goal can join a slowed one, so the controller runs into the tail of the one that it has.
            return now + (LEAD + LONGEST_TAIL) / _SLOWEST_RUN_OUT
        return self._move.brake(now, hard)

    def clear(self) -> None:
        self._move = self._grip = None

    def _prepare_grip(self, goal: GripGoal, now: float) -> dict[str, float]:
        driver, gripper, state = self._cell.live.gripper, self._cell.arm.gripper, self.readings.state()
        low, high = driver.stroke
        if goal.position < low - _ROUNDING or goal.position > high + _ROUNDING:
            limit, hint = low if goal.position < low else high, "Use the driver's own units."
            raise GateError(
                Refusal("gripper width", f"{driver.joint}'s position", goal.position, limit, "", hint)
            )
        width, force = min(driver.width_at(goal.position), gripper.max_width), goal.force or gripper.force
        if refusal := self._admission.rules.against_gripper(width, force, state):
            raise GateError(refusal)
        self._grip = Grip(
            width,
            force,
            self._cell,
            self._gripper,
            state.width,
            now,
            self.holding and self._holding is not None,
        )
        return {"width": width, "force": force}
