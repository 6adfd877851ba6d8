"""One arm move, fed to the controller in short stretches and checked against the joint readings."""

import math
from dataclasses import dataclass

import numpy as np

from caprig.robot.geometry.transforms import Array
from caprig.robot.interface import State
from caprig.robot.model.cell import Cell
from caprig.robot.motion.trajectory import Trajectory
from caprig.robot.ros.gate.stretches import BACKDATING, JOINING, LEAD, PERIOD, stretch
from caprig.robot.ros.goals import CommandLink, GoalHandle
from caprig.robot.safety.rules import Refusal

_LAGS = np.linspace(-0.02, 0.08, 51)
"""A servo that is this far behind its command, but on the path, is tracking it."""
_ARRIVAL = 1.0
_EARLY = 0.1
_HINT = "Look at the driver's log, and run `caprig doctor`."


@dataclass(frozen=True)
class _Sent:
    """In the plan's own time."""

    handle: GoalHandle
    tail: float
    rests: float


class Move:
    """`play` is how far off its command each joint may rest, under friction and a load."""

    def __init__(
        self, plan: Trajectory, cell: Cell, effort_limits: Array, play: Array, link: CommandLink
    ) -> None:
        self.plan, self._cell, self._effort_limits, self._link = plan, cell, effort_limits, link
        self._max_acceleration, self._near = (
            np.array(cell.arm.max_acceleration),
            cell.gate.tracking / 4 + play,
        )
        self.reached = 0.0
        """The plan's own time at the arm's latest reading."""
        self._epoch = math.inf
        self._sent: list[_Sent] = []
        self._due, self._covered = -math.inf, LEAD - PERIOD

    def commanded_at(self, time: float) -> float:
        return max(time - self._epoch, 0.0)

    def has_ended(self, time: float) -> bool:
        return self.commanded_at(time) >= self.plan.duration

    def is_near_its_end(self, state: State) -> bool:
        return bool((np.abs(state.positions - self.plan.positions[-1]) <= self._near).all())

    def against(self, now: float, state: State) -> Refusal | None:
        return self._against_controller(now) or self._against_arm(now, state)

    def feed(self, now: float) -> None:
        self._epoch = min(self._epoch, now + JOINING)
        if now >= self._due:
            self._due = math.inf if self._send(now, LEAD).tail == math.inf else now + PERIOD

    def brake(self, now: float, hard: bool) -> float:
        """Returns when the command will be at rest. Nothing is sent that would not join what is running."""
        running = [sent for sent in self._sent if sent.handle.status != "rejected"]
        if not running or running[-1].handle.status in ("aborted", "cancelled"):
            return now
        last, joins_at = running[-1], now - self._epoch + JOINING
        if last.handle.status == "sent" and self.commanded_at(now) > self._covered:
            self._link.cancel(now)
            return now
        if joins_at < min(self.plan.duration, last.tail):
            last = self._send(now, JOINING, hard)
        return max(self._epoch + last.rests, now)

    def _send(self, now: float, lead: float, hard: bool = False) -> _Sent:
        start = now - self._epoch
        part = stretch(self.plan, start, lead, self._max_acceleration, hard)
        tail = start + lead if start + lead < self.plan.duration else math.inf
        sent = _Sent(self._link.send(part, now - BACKDATING), tail, start - BACKDATING + part.moving_time)
        self._sent = [*self._sent[-3:], sent]
        return sent

    def _against_controller(self, now: float) -> Refusal | None:
        if not self._sent:
            return None
        latest, commanded = self._sent[-1].handle, self.commanded_at(now)
        if any(sent.handle.status == "rejected" for sent in self._sent):
            return Refusal.because("controller", "the controller rejected a goal", _HINT)
        if latest.status in ("aborted", "cancelled"):
            return Refusal.because("controller", f"the controller's goal was {latest.outcome}", _HINT)
        if latest.status == "succeeded" and (left := self._sent[-1].rests - commanded) > _EARLY:
            return Refusal("controller", "the motion left when it reported success", left, _EARLY, "s", _HINT)
        self._covered = max([self._covered, *(s.tail for s in self._sent if s.handle.status != "sent")])
        if commanded + JOINING > self._covered:
            what = "the controller did not take the next stretch in time"
            return Refusal.because("controller", what, "It hangs, or this computer is overloaded.")
        return None

    def _against_arm(self, now: float, state: State) -> Refusal | None:
        names, limits = self._cell.joint_names, self._cell.gate
        times = (self.commanded_at(state.time) - _LAGS).clip(0.0, self.plan.duration)
        errors = np.abs(self.plan.at(times).positions - state.positions)
        # At rest every lag fits, and none is the likeliest. So the servo's own lag is preferred.
        best = int(np.argmin(errors.max(axis=1) + 0.01 * np.abs(_LAGS - self._cell.arm.servo.lag)))
        self.reached, deviation = float(times[best]), float(errors[best].max())
        name = names[int(errors[best].argmax())]
        if not deviation <= limits.tracking:
            hint = "Is the arm blocked, or its controller not running?"
            return Refusal(
                "tracking", f"{name}'s distance from its path", deviation, limits.tracking, "rad", hint
            )
        if state.efforts is not None:
            allowed = limits.effort * self._effort_limits
            joint = int(np.argmax(np.abs(state.efforts) / allowed))
            if not (effort := abs(float(state.efforts[joint]))) <= allowed[joint]:
                hint = "Is the arm blocked, or its load too heavy?"
                return Refusal(
                    "effort", f"{names[joint]}'s torque", effort, float(allowed[joint]), "Nm", hint
                )
        if self.has_ended(now - _ARRIVAL):
            what = f"{_ARRIVAL:g} s after the move's end the arm is not at rest there: {name}'s distance"
            near = float(self._near[errors[best].argmax()])
            return Refusal("arrival", what, deviation, near, "rad", "Look at the controller's gains.")
        return None
