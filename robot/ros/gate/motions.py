"""The one motion that the gate has under way, and the drivers and readings that it depends on."""

import math

from caprig.robot.model.cell import Cell
from caprig.robot.model.spec import effort_limits
from caprig.robot.motion.kinematics import kinematic_model
from caprig.robot.ros.errands import ArmLink, GripperLink, MindfulLink
from caprig.robot.ros.gate.admission import Admission, TrajectoryGoal
from caprig.robot.ros.gate.grip import Grip
from caprig.robot.ros.gate.halt import Halt
from caprig.robot.ros.gate.move import SLOWEST_SLIDER, Move
from caprig.robot.ros.gate.requests import GripGoal, Outcome, Request
from caprig.robot.ros.readings import JointReadings
from caprig.robot.safety.gate import GateError
from caprig.robot.safety.rules import Refusal

_SLIDER_STALE = 0.5
_ROUNDING = 1e-4
_NOTHING_HELD = 0.002


class Motions:
    def __init__(self, cell: Cell, arm: ArmLink, gripper: GripperLink, full_speed: bool = False) -> None:
        self._cell, self._arm, self._gripper = cell, MindfulLink(arm), gripper
        self._admission, self.readings = Admission(cell, full_speed), JointReadings(cell)
        self._effort_limits = effort_limits(kinematic_model(cell))[: len(cell.arm.joints)]
        self._slider, self._slider_at = 1.0, -math.inf
        self._move: Move | None = None
        self._grip: Grip | None = None
        self._rate = 1.0
        self._holding: bool | None = None
        self.halt: Halt | None = None

    def read_slider(self, percent: float, now: float) -> None:
        self._slider, self._slider_at = percent / 100, now

    def against_senses(self, now: float) -> Refusal | None:
        if (refusal := self.readings.against(now)) or not (topic := self._cell.live.speed_slider):
            return refusal
        if now - self._slider_at > _SLIDER_STALE:
            return Refusal.because("speed slider", f"nothing arrives on {topic}", "Run `caprig doctor`.")
        if not SLOWEST_SLIDER <= self._slider <= 1.001:
            limit, hint = (
                100.0 if self._slider > 1 else 100 * SLOWEST_SLIDER,
                "Is the robot's program paused?",
            )
            return Refusal("speed slider", "the slider", 100 * self._slider, limit, "%", hint)
        return None

    def against_drivers(self, now: float) -> Refusal | None:
        drivers = self._cell.live
        for link, action in ((self._arm, drivers.controller), (self._gripper, drivers.gripper.action)):
            if not link.is_ready():
                return Refusal.because(
                    "controller", f"{action} has no server, or two", "Run `caprig doctor`."
                )
        return self.against_senses(now)

    def prepare(self, goal: TrajectoryGoal | GripGoal | Refusal, now: float) -> dict[str, float]:
        """Checks it, or raises GateError. Nothing is sent before `step`. Returns figures for the log."""
        if isinstance(goal, Refusal):
            raise GateError(goal)
        if isinstance(goal, GripGoal):
            return self._prepare_grip(goal, now)
        state, widest = self.readings.state(), self._cell.arm.gripper.max_width
        # Fingers that were part open before the gate started may hold something.
        unknown = _NOTHING_HELD < state.width < widest - _NOTHING_HELD
        self._admission.rules.holding = unknown if self._holding is None else self._holding
        plan = self._admission.plan(goal, state, self._arm.held)
        self._move, self._rate = Move(plan.trajectory, self._cell, self._effort_limits, self._arm), plan.rate
        return {"seconds": plan.trajectory.duration, "travel": plan.travel, "speed_share": plan.rate}

    def step(self, now: float, request: Request) -> Refusal | None:
        if self._grip:
            return self._grip.step(now, self.readings)
        move, state = self._move, self.readings.state()
        assert move
        move.advance(now, self._slider)
        if refusal := move.against(now, state):
            return refusal
        move.feed(now)
        request.report(move.commanded_at(state.time) * self._rate, move.reached * self._rate, state)
        return None

    def outcome(self) -> Outcome | None:
        if self._grip and self._grip.is_done:
            self._holding = self._grip.holds
            return "stalled" if self._grip.holds else "succeeded"
        if self._move and self._move.has_arrived(self.readings.state()) and self.readings.is_still():
            return "succeeded"
        return None

    def stop(self, now: float, on_path: bool) -> None:
        self.halt = self.halt or Halt(self._move, on_path, self._arm, now)
        if self._grip:
            self._grip.abandon()
            self._holding = None
        self.clear()

    def cancel(self) -> None:
        """Whatever the controller has, from whomever."""
        self._arm.cancel()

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
        self._grip = Grip(width, force, self._cell, self._gripper, state.width, now)
        return {"width": width, "force": force}
