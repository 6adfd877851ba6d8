"""One arm move, fed to the controller in short stretches that each end in a braking tail."""

import numpy as np

from caprig.robot.geometry.transforms import Array
from caprig.robot.interface import State
from caprig.robot.model.cell import Cell
from caprig.robot.motion.trajectory import Trajectory
from caprig.robot.ros.errands import ArmLink, Errand
from caprig.robot.safety.rules import Refusal

PERIOD, LEAD = 0.1, 0.3
"""How often a stretch is sent, and how far ahead its tail begins."""
SLOWEST_SLIDER = 0.05
_LAGS = np.linspace(-0.02, 0.08, 51)
"""A servo that is this far behind its command, but on the path, is tracking it."""
_ARRIVAL = 1.0
_EARLY = 0.1
_SAME_KNOT = 0.001


def stretch(plan: Trajectory, start: float, lead: float, max_acceleration: Array) -> Trajectory:
    """The plan from `start` for `lead` seconds, and then braking along it."""
    end = min(start + lead, plan.duration)
    inner = plan.times[(plan.times > start + _SAME_KNOT) & (plan.times < end - _SAME_KNOT)]
    ahead = plan.at(np.array([start, *inner, max(end, start + _SAME_KNOT)]))
    times, positions, velocities = ahead.times - start, ahead.positions, ahead.velocities
    if end < plan.duration:
        tail = plan.braking_from(float(ahead.times[-1]), max_acceleration)
        times = np.append(times, times[-1] + tail.times[1:])
        positions, velocities = (
            np.vstack([positions, tail.positions[1:]]),
            np.vstack([velocities, tail.velocities[1:]]),
        )
    velocities[-1] = 0.0
    return Trajectory(times, positions, velocities)


def _with_rest(part: Trajectory) -> Trajectory:
    """The controller rejects a goal that ends in the past, and reckons that without the speed slider.

    So a short stretch rests at its end, for as long as the gate waits for a stretch to be taken.
    """
    if part.duration > LEAD - PERIOD - _SAME_KNOT:
        return part
    positions, velocities = (np.vstack([rows, rows[-1]]) for rows in (part.positions, part.velocities))
    return Trajectory(np.append(part.times, LEAD - PERIOD), positions, velocities)


class Move:
    """Each stretch is stamped with the time of its first point, so it joins the one before without a step."""

    def __init__(self, plan: Trajectory, cell: Cell, effort_limits: Array, link: ArmLink) -> None:
        self.plan, self._cell, self._effort_limits, self._link = plan, cell, effort_limits, link
        self._max_acceleration = np.array(cell.arm.max_acceleration)
        self.commanded = self.reached = self.deviation = 0.0
        """The plan's own time: that of the controller's command, and that of the arm's latest reading."""
        self._clock: float | None = None
        self._slider = 1.0
        self._sent: list[tuple[Errand, float, float]] = []
        """Each stretch with the plan's times at which its tail begins and at which it runs out."""
        self._due, self._covered = 0.0, LEAD - PERIOD
        self._ended_at: float | None = None

    def advance(self, now: float, slider: float) -> None:
        self.commanded += (now - self._clock) * self._slider if self._clock is not None else 0.0
        self._clock, self._slider = now, slider
        if self.commanded >= self.plan.duration and self._ended_at is None:
            self._ended_at = now

    def against(self, now: float, state: State) -> Refusal | None:
        """Faults after which the plan no longer says where the arm or its controller is."""
        return self._against_controller() or self._against_arm(now, state)

    def feed(self, now: float) -> None:
        if self.commanded >= self._due:
            lead = LEAD * self._slider
            self._send(now, lead)
            last = self.commanded + lead >= self.plan.duration
            self._due = np.inf if last else self.commanded + PERIOD * self._slider

    def brake(self, now: float) -> Trajectory | None:
        """Returns what it sent; None if the controller has ended its motion or is already braking."""
        self.advance(now, self._slider)
        if not self._sent or self.commanded >= min(self.plan.duration, self._sent[-1][1]):
            return None
        return self._send(now, 0.0).slowed(self._slider)

    def has_arrived(self, state: State) -> bool:
        gap = np.abs(state.positions - self.plan.positions[-1]).max()
        return self._ended_at is not None and state.time >= self._ended_at and gap <= self.near

    def commanded_at(self, time: float) -> float:
        return max(self.commanded - ((self._clock or time) - time) * self._slider, 0.0)

    @property
    def near(self) -> float:
        return self._cell.gate.tracking / 4

    def _send(self, now: float, lead: float) -> Trajectory:
        # It is cut in real time, and the controller will stretch it by the slider.
        real, start = self.plan.slowed(self._slider), self.commanded / self._slider
        part = stretch(real, start, lead / self._slider, self._max_acceleration).slowed(1 / self._slider)
        tail = self.commanded + lead if self.commanded + lead < self.plan.duration else np.inf
        errand = self._link.send(_with_rest(part), now)
        self._sent = [*self._sent[-3:], (errand, tail, self.commanded + part.duration)]
        return part

    def _against_controller(self) -> Refusal | None:
        if not self._sent:
            return None
        hint = "Look at the driver's log, and run `caprig doctor`."
        latest, _, runs_out = self._sent[-1]
        if any(errand.status == "rejected" for errand, _, _ in self._sent):
            return Refusal.because("controller", "the controller rejected a goal", hint)
        if latest.status in ("aborted", "cancelled"):
            return Refusal.because("controller", f"the controller's goal was {latest.outcome}", hint)
        if latest.status == "succeeded" and (left := runs_out - self.commanded) > _EARLY:
            return Refusal("controller", "the motion left when it reported success", left, _EARLY, "s", hint)
        self._covered = max([self._covered, *(tail for e, tail, _ in self._sent if e.status != "sent")])
        if self.commanded > self._covered:
            what = "the controller did not take the next stretch in time"
            return Refusal.because("controller", what, "It hangs, or this computer is overloaded.")
        return None

    def _against_arm(self, now: float, state: State) -> Refusal | None:
        names, limits = self._cell.joint_names, self._cell.gate
        times = (self.commanded_at(state.time) - _LAGS * self._slider).clip(0.0, self.plan.duration)
        errors = np.abs(self.plan.at(times).positions - state.positions)
        # At rest every lag fits, and none is the likeliest.
        best = int(np.argmin(errors.max(axis=1) + 0.01 * np.abs(_LAGS)))
        self.reached, self.deviation = float(times[best]), float(errors[best].max())
        if not self.deviation <= limits.tracking:
            what = f"{names[int(errors[best].argmax())]}'s distance from its path"
            hint = "Is the arm blocked, or its controller not running?"
            return Refusal("tracking", what, self.deviation, limits.tracking, "rad", hint)
        if state.efforts is not None:
            allowed = limits.effort * self._effort_limits
            joint = int(np.argmax(np.abs(state.efforts) / allowed))
            if not (effort := abs(float(state.efforts[joint]))) <= allowed[joint]:
                hint = "Is the arm blocked, or its load too heavy?"
                return Refusal(
                    "effort", f"{names[joint]}'s torque", effort, float(allowed[joint]), "Nm", hint
                )
        if self._ended_at is not None and now - self._ended_at > _ARRIVAL:
            what = f"{_ARRIVAL:g} s after the move's end the arm is not at rest there: its distance"
            return Refusal(
                "arrival", what, self.deviation, self.near, "rad", "Look at the controller's gains."
            )
        return None
