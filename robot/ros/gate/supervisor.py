"""The gate's decisions: when it is armed, which goals start, and when the arm must stop."""

from collections.abc import Callable
from dataclasses import replace

from caprig.robot.model.cell import Cell
from caprig.robot.ros import names
from caprig.robot.ros.gate.audit import Entry, Mode
from caprig.robot.ros.gate.motions import Motions
from caprig.robot.ros.gate.permit import SILENCE, Permit
from caprig.robot.ros.gate.requests import Outcome, Request
from caprig.robot.ros.preflight import Preflight
from caprig.robot.safety.gate import GateError
from caprig.robot.safety.rules import Refusal

_RESET = f"When the cell is safe, call {names.call_command(names.RESET)}."
_FINGERS_GO_ON = Refusal.because(
    "fingers not stopped", "the gripper's driver ignores a stop", "The fingers will finish their move."
)
_FINGERS_WENT_ON = "The gripper's driver could not stop the fingers."


class Supervisor:
    """It starts disarmed. Call `tick` every few milliseconds."""

    def __init__(
        self,
        cell: Cell,
        motions: Motions,
        preflight: Preflight,
        clock: Callable[[], float],
        log: Callable[[Entry], bool],
    ) -> None:
        self._preflight = preflight
        self._cell, self._motions, self._clock, self._log = cell, motions, clock, log
        self._permit: Permit | None = None
        self.latch: Refusal | None = None
        self._request: Request | None = None
        self._waiting_since: float | None = None
        """Of a request that has not started."""
        self._contact: Refusal | None = None
        self.stop_failed = self._told_of_fingers = False

    @property
    def mode(self) -> Mode:
        return "stopped" if self.latch else "armed" if self._permit else "disarmed"

    @property
    def is_idle(self) -> bool:
        return self._request is None and (self._motions.halt is None or self.stop_failed)

    def against_arming(self, now: float) -> Refusal | None:
        refusal = self._motions.against_drivers(now) or next(self._preflight.refusals(now), None)
        return refusal or self._preflight.against_haste(now)

    def arm(self) -> Refusal | None:
        now = self._clock()
        refusal = self._latched() or self.against_arming(now)
        if self._permit or self._request:
            refusal = refusal or Refusal.because("one run", "a run is under way", "Wait for it to end.")
        if not refusal:
            self._permit = Permit(self._cell, now)
        self._note("arming refused" if refusal else "armed", refusal)
        return refusal

    def disarm(self) -> None:
        """Ends the run. In mid-motion, that is a stop."""
        if self._request:
            self.stop(Refusal.because("disarmed", "the run was ended in mid-motion", _RESET))
        elif self._permit:
            travel, self._permit = self._permit.travel, None
            self._motions.arm.forget()
            self._note("disarmed", travel=travel)

    def stop(self, cause: Refusal | None = None, is_blocked: bool = False) -> None:
        """The arm is told first, and the log after."""
        if self.latch:
            # A second request is for whatever still moves, such as a slowed stretch or another client's goal.
            if cause is None and (self.is_idle or self._motions.is_slowed):
                self._motions.arm.cancel(self._clock())
            return
        self._motions.stop(self._clock(), is_blocked)
        self.latch, self._permit = cause or Refusal.because("stop", "a stop was requested", _RESET), None
        self._note("stopped", self.latch)
        if self._waiting_since is not None:
            self._finish("refused", self.latch)

    def reset(self) -> Refusal | None:
        """Leaves it disarmed, with nothing to resume."""
        if self.latch and (self._motions.halt or self._request):
            hint = "Wait, and see that the joint states are arriving."
            refusal = Refusal.because("stop", "the arm is not yet known to be at rest", hint)
            self._note("reset refused", refusal)
            return refusal
        if self.latch:
            self.latch = None
            self._motions.arm.forget()
            self._note("reset")
        return None

    def hear(self, sender: str, data_time: float) -> None:
        if self._permit and (refusal := self._permit.hear(sender, data_time, self._clock())):
            self.stop(refusal)

    def submit(self, request: Request) -> None:
        if self._request:
            self._refuse(request, Refusal.because("busy", "another goal is running", "Wait for its result."))
        else:
            self._request, self._waiting_since = request, self._clock()

    def tick(self) -> None:
        now, motions = self._clock(), self._motions
        if self._permit and (refusal := self._permit.against_budgets(now)):
            self.stop(refusal)
        if motions.halt:
            self._watch_halt(now)
        if self._request and self._waiting_since is not None:
            self._start(self._request, now - self._waiting_since)
        elif self._request and self._permit and not motions.halt:
            self._supervise(self._request, self._permit, now)
        elif self._permit and not self._request and self._permit.is_abandoned(now):
            self.disarm()

    def _start(self, request: Request, waited: float) -> None:
        now, permit = self._clock(), self._permit
        try:
            if permit is None:
                hint = f"Call {names.call_command(names.ARM)}, which admits one run."
                raise GateError(self._latched() or Refusal.because("disarmed", "it is not armed", hint))
            if refusal := self._motions.against_drivers(now) or permit.against_heartbeat(now):
                # The heartbeat that was sent before the goal may arrive after it.
                if refusal.rule == "heartbeat" and waited < SILENCE:
                    return
                raise GateError(refusal)
            details = self._motions.prepare(request.goal, now)
            if refusal := permit.against_budgets(now, details.get("travel", 0.0)):
                self.stop(refusal)
                return
            if not self._note("admitted", None, **details):
                raise GateError(Refusal.because("log", "its log cannot be written", "Is the disk full?"))
        except GateError as error:
            self._motions.clear()
            self._request = self._waiting_since = None
            self._refuse(request, error.refusal)
            return
        permit.travel, self._waiting_since = permit.travel + details.get("travel", 0.0), None

    def _supervise(self, request: Request, permit: Permit, now: float) -> None:
        motions = self._motions
        if refusal := motions.against_sensors(now) or permit.against_heartbeat(now):
            self.stop(refusal)
        elif request.is_cancelled:
            motions.stop(now)
        elif refusal := motions.step(now, request):
            self.stop(refusal, is_blocked=refusal.rule in ("tracking", "effort"))
        elif isinstance(outcome := motions.outcome(now), Refusal):
            self._contact = outcome
            motions.stop(now)
        elif outcome:
            self._finish(outcome)

    def _watch_halt(self, now: float) -> None:
        motions, halt = self._motions, self._motions.halt
        assert halt
        motions.step_halt(now)
        if halt.grip and halt.grip.ignored_stop and not self._told_of_fingers:
            self._told_of_fingers = True
            self._note("fingers not stopped", _FINGERS_GO_ON)
            self.latch = self.latch and replace(self.latch, hint=f"{_FINGERS_WENT_ON} {self.latch.hint}")
        if halt.seconds is not None:
            motions.halt, self.stop_failed, self._told_of_fingers = None, False, False
            fingers = {"finger_travel": halt.grip.overrun} if halt.grip else {}
            self._note("at rest", None, seconds=halt.seconds, **fingers)
        elif halt.is_overdue(now) and not self.stop_failed:
            what = "the drivers do not show that the arm and the fingers have stopped for good"
            failure = Refusal.because("stop not confirmed", what, "If it moves, use the emergency stop.")
            self.latch, self._permit, self.stop_failed = self.latch or failure, None, True
            self._note("stop not confirmed", failure)
        else:
            return
        if self._request and self._waiting_since is None:
            outcome: Outcome = "stopped" if self.latch else "blocked" if self._contact else "cancelled"
            self._finish(outcome, self.latch or self._contact)

    def _refuse(self, request: Request, refusal: Refusal) -> None:
        if self._permit:
            self._permit.refusals += 1
        self._log(Entry(self._clock(), "refused", self.mode, request.id, refusal))
        request.finish("refused", refusal)

    def _finish(self, outcome: Outcome, refusal: Refusal | None = None) -> None:
        self._note("ended", refusal, outcome=outcome)
        request, self._request, self._waiting_since = self._request, None, None
        self._contact = None
        self._motions.clear()
        assert request
        request.finish(outcome, refusal)

    def _latched(self) -> Refusal | None:
        return self.latch and replace(self.latch, rule=f"stopped by: {self.latch.rule}", hint=_RESET)

    def _note(self, event: str, refusal: Refusal | None = None, **details: float | str) -> bool:
        goal = self._request.id if self._request else ""
        return self._log(Entry(self._clock(), event, self.mode, goal, refusal, details))
